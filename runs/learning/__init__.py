"""Ties runs to the learning app: what a run leaves there at its end, and how it is known again."""
