"""Verifying, signing, erasing, pruning and copying the log."""
