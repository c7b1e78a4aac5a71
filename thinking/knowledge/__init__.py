"""What the rule-based agents know, kept as data."""

from pathlib import Path

KNOWLEDGE = Path(__file__).parent
