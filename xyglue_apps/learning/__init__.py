"""What is learned from runs: a record of each (its "ground record"), templates and memory."""
