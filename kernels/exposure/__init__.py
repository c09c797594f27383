"""Follows outside input through functions, to the calls where it can do harm."""
