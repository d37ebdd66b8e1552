"""The models that are fitted."""
