"""The geometry of a code graph, kept on disk for each state of the graph."""
