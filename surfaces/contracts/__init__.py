"""Contracts, and the verifying of a change against them and against its consumers."""
