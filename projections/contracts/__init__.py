"""Contracts derived from a graph and its stored source, and what a change between two graphs breaks."""
