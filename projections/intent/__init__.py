"""What the model and people have said that code is for, and whether that still fits the code."""
