"""What the model is asked about code, what it must reply, and when two pieces of code are the same."""
