"""The assistant: one history, which every channel reads and writes."""
