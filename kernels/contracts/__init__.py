"""What a declaration promises and what a call asks of it, read from syntax when it is needed."""
