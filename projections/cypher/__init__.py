"""Read-only Cypher over the code and the memory."""
