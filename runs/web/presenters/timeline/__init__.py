"""Folds a run's events into groups, rows and logs. Pages and the live stream draw the same tree."""
