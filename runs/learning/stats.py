"""What has been learnt so far, in figures."""

from typing import Any

from healing.stats import pattern_counts
from xyglue_apps.learning.ground.stats import ground_stats, template_counts


def all_stats() -> dict[str, Any]:
    return {"ground": ground_stats(), "templates": template_counts(), "patterns": pattern_counts()}
