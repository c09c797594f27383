"""The ranking of a graph's functions: what it is made from, its cache, and the last one in the log."""
