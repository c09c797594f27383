"""The audit view: who did what, in which session and under which task, and which change wrote which line."""
