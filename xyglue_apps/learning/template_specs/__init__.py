"""What a template holds, as plain values: its goal, its Brief and its recorded calls."""
