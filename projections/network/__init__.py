"""The graph as arrays, at the level of calls, files or modules."""
