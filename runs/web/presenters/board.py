"""The lists of the home page: what needs a person, and every process's runs."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from runs.web.presenters.attention import Attention, ListedRun
from runs.web.presenters.badge import badge_of
from runs.web.presenters.listing import FILTERS, MOST_MATCHES, matches_of, newest_runs
from runs.web.presenters.regions import version_of

RUNS_A_PAGE = 25
_LONGEST_SEARCH = 200


class Board:
    """`asked` is the page's query: `show`, `q` and `page`. Nonsense in it is ignored."""

    filters = list(FILTERS)

    def __init__(self, asked: Mapping[str, Any]) -> None:
        page = asked.get("page", "")
        self.page = max(int(page), 1) if page.isdecimal() and len(page) < 10 else 1
        self.show = asked["show"] if asked.get("show") in FILTERS else "all"
        self.text = asked.get("q", "").strip()[:_LONGEST_SEARCH]
        matches = matches_of(self.text)
        self.is_cut = len(matches or ()) >= MOST_MATCHES
        first = (self.page - 1) * RUNS_A_PAGE
        # One more than fits tells whether there are older ones, without counting them all.
        newest = newest_runs(self.show, matches).defer("options")
        runs = list(newest[first : first + RUNS_A_PAGE + 1])
        self.has_older = len(runs) > RUNS_A_PAGE
        self.entries = [ListedRun(run, badge_of(run)) for run in runs[:RUNS_A_PAGE]]

    @property
    def is_narrowed(self) -> bool:
        return bool(self.text) or self.show != "all"

    @property
    def query(self) -> str:
        return self._query(self.page)

    @property
    def newer(self) -> str:
        return self._query(self.page - 1)

    @property
    def older(self) -> str:
        return self._query(self.page + 1)

    @property
    def version(self) -> str:
        shown = [(run.pk, badge, run.applied_to, run.delivery) for run, badge in self.entries]
        return version_of(shown, self.has_older)

    def _query(self, page: int) -> str:
        given = {
            "q": self.text,
            "show": self.show != "all" and self.show,
            "page": page > 1 and page,
        }
        return urlencode({name: value for name, value in given.items() if value})


def attention_version(attention: Attention) -> str:
    runs = [(run.pk, badge) for run, badge in attention.runs]
    return version_of(runs, attention.has_more_runs, attention.others)
