"""Questions about snapshots and results: what differs, what came from what, and why."""
