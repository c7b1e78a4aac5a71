"""The coding agents that the user has installed, driven by the Agent Client Protocol."""
