"""Control flow within one function: its graph, from syntax or from a compiler's output, and what follows from it."""
