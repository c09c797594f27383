"""One question put to a local model twice, with raw files and with graph context, and what it attends to."""
