"""Other people's learners and policies."""
