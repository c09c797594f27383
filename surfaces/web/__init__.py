"""The HTTP server: who may ask, and how a route reaches the store."""
