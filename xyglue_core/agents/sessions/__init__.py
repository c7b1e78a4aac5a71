"""Users' own agents: named conversations on the agent loop, kept in a store of their choice."""
