"""The tables of what is learned. Runs are known by id alone, so history outlives them."""

from xyglue_apps.learning.models.activity import Action
from xyglue_apps.learning.models.memory import Forgotten, Memory
from xyglue_apps.learning.models.records import GroundRecord, Tally
from xyglue_apps.learning.models.templates import Recording, Template, Validation

__all__ = [
    "Action",
    "Forgotten",
    "GroundRecord",
    "Memory",
    "Recording",
    "Tally",
    "Template",
    "Validation",
]
