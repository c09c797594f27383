"""The inference actor: replicas that answer requests to a language model."""
