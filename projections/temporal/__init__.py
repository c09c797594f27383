"""The temporal view: the files, the graph and the symbols of a repository at any point of its past."""
