"""The coordinator: it grants claims, judges edits against them, carries mail, and rules on swarm runs."""
