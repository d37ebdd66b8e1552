"""What all games stand on: the contract, moves, the tree, matching and graphs."""
