"""What a project brings of its own, which counts only while the user trusts it."""
