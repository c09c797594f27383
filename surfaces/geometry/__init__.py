"""Findings and plots from the shape of the graph."""
