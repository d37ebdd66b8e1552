"""Vector code generation: ordinary arithmetic, traced once and run on many runs at a time."""
