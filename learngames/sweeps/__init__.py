"""Experiment files, their cells, and the workers that play them."""
