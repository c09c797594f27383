"""A graph neural network that tells which functions the next fixes will change."""
