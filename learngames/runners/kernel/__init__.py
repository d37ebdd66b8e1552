"""The fast engine: a game and its rules fused into one program."""
