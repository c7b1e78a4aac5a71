"""How a command with no network of its own reaches the package indexes and the hosts it names."""
