"""Judging a rewrite: its place in the file, whether a command reaches it, and whether it is faster."""
