"""Compiling intent, editing it, and putting it to use in `search`, `context` and `verify`."""
