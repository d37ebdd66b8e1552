"""Learning rules, one a file, and the policy object that carries a rule's state."""
