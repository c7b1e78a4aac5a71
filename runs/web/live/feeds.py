"""What a page lacks, as messages for static/xyglue/live.js.

A page is made of *regions* and, for a run, a *timeline*. A region is fetched again when its
version changes. The timeline is patched, and `seq` says how far the patches have brought it.
"""

from collections.abc import Mapping
from typing import Any

from django.template.loader import render_to_string

from runs.journal.reading import find_run
from runs.web.presenters.attention import Attention
from runs.web.presenters.badge import badge_of
from runs.web.presenters.board import Board, attention_version
from runs.web.presenters.regions import versions_of
from runs.web.presenters.timeline.nodes import NodeChange
from runs.web.presenters.timeline.reader import Timeline

Message = dict[str, Any]

_EVENTS_A_MESSAGE = 500


class RunFeed:
    """For a page that shows the events up to `after`."""

    def __init__(self, reference: str, after: int) -> None:
        self.run = find_run(reference)
        self._timeline = Timeline(self.run)
        self._timeline.read_to(min(after, self.run.last_seq))
        self._timeline.root.take_changes()

    @property
    def is_behind(self) -> bool:
        return self._timeline.seq < self.run.last_seq

    def next(self) -> Message:
        self.run.refresh_from_db()
        self._timeline.read_to(min(self.run.last_seq, self._timeline.seq + _EVENTS_A_MESSAGE))
        badge = badge_of(self.run)
        return {
            "seq": self._timeline.seq,
            "patches": [self._patch(change) for change in self._timeline.root.take_changes()],
            "regions": versions_of(self.run, badge),
            "status": badge.status,
            "clock": self._timeline.clock.now(badge.status),
        }

    def _patch(self, change: NodeChange) -> Message:
        node = change.node
        if change.kind == "text":
            return {"op": "text", "id": node.key, "pieces": change.pieces, "gap": change.gap}
        template = node.head_template if change.kind == "head" else node.template
        html = render_to_string(template, {"node": node, "run": self.run})
        return {"op": change.kind, "id": node.key, "parent": node.parent_key, "html": html}


def board_message(asked: Mapping[str, Any]) -> Message:
    return {"regions": {"board": Board(asked).version, "needs-you": attention_version(Attention())}}


def attention_message() -> Message:
    return {"needs_you": Attention().count}
