"""`simulate`, its two engines, and when a run stops."""
