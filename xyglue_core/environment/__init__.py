"""Where a command runs: a copy, its sandbox, its network policy and its limits."""
