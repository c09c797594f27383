"""Agents, their claims and their mail; and swarm runs."""
