"""Who can do an `agent` step."""
