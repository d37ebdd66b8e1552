"""Games with a state: long-run play, best replies with foresight, and forced deviations."""
