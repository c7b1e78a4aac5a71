"""The agent loop. It knows no provider and no storage: a host supplies both, and runs the tools."""
