"""Swarm runs: from a plan, through worktrees and workers, to one verified branch."""
