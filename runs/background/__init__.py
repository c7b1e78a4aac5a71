"""What a server or a worker does by itself: carrying runs on, and maintenance."""
