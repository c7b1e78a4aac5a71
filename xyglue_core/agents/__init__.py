"""The agent loop. It knows no provider and no storage: its caller supplies both, and runs tools."""
