"""How a rule becomes code."""
