"""Many copies of one player's environment, stepped in compiled code."""
