"""The files of a stored sweep."""
