"""The geometry actor."""
