"""What is remembered for one run, for one agent, or for the whole profile."""
