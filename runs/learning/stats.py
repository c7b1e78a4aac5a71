"""What has been learnt so far, in figures."""

from typing import Any

from healing.stats import pattern_counts
from xyglue_apps.learning.records.stats import run_totals, template_counts


def all_stats() -> dict[str, Any]:
    return {"ground": run_totals(), "templates": template_counts(), "patterns": pattern_counts()}
