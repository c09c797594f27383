"""Questions about control flow."""
