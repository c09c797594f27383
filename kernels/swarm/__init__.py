"""Swarm runs, with no process and no store: the order of tasks, their scope, and the joining of their work."""
