"""GitHub: its REST API, and issues as goals."""
