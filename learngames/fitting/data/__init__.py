"""From a file to choices."""
