"""The studies that `learngames reproduce` runs."""
