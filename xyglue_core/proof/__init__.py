"""Judges a change by experiment. It knows no Django and no model."""
