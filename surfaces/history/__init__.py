"""Questions about the past: `--at`, the graph diff, and the lives of symbols."""
