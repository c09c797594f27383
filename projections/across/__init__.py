"""The edges between the repositories of one store, found when they are asked for."""
