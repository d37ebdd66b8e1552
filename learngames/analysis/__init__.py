"""Metrics, equilibria, dynamics and fitting."""
