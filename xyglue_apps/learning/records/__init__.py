"""The record of every finished run, and what it adds up to."""
