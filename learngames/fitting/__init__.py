"""Fitting learning models to the choices of people."""
