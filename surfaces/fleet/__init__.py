"""Fleets: many repositories, indexed together and on a schedule."""
