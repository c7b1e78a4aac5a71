"""What can be learned about a folder by reading it."""
