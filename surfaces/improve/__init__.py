"""Overnight improvement: rewrites by the local model, of which only the proven are kept."""
