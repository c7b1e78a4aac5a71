"""Each database's own full-text search, behind one interface. The migration makes the indexes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from django.db import connection

# Around each word that matched, in an excerpt.
OPEN, CLOSE = "\x02", "\x03"
PARTS = ("errors", "brief", "transcript")


@dataclass(frozen=True)
class SearchTerms:
    """Words of letters and digits, which must all occur."""

    words: Sequence[str]
    last_is_cut_short: bool = False


class Backend(Protocol):
    def find(self, terms: SearchTerms, *, in_goal: bool, limit: int) -> list[int]:
        """The ids of the entries that match, newest first."""

    def excerpts(self, terms: SearchTerms, entries: Sequence[int]) -> dict[int, list[str]]:
        """For each entry, an excerpt of each of PARTS."""


class Fts5:
    def find(self, terms: SearchTerms, *, in_goal: bool, limit: int) -> list[int]:
        query = f"goal : ({self._query(terms)})" if in_goal else self._query(terms)
        sql = (
            "SELECT rowid FROM runs_search WHERE runs_search MATCH %s ORDER BY rowid DESC LIMIT %s"
        )
        with connection.cursor() as cursor:
            return [row[0] for row in cursor.execute(sql, [query, limit]).fetchall()]

    def excerpts(self, terms: SearchTerms, entries: Sequence[int]) -> dict[int, list[str]]:
        snippets = ", ".join(
            f"snippet(runs_search, {column}, char(2), char(3), '…', 20)" for column in (1, 2, 3)
        )
        # `+rowid` makes this one pass; otherwise the query is worked out again for each entry.
        sql = (
            f"SELECT rowid, {snippets} FROM runs_search WHERE runs_search MATCH %s AND rowid "
            f"BETWEEN %s AND %s AND +rowid IN ({', '.join(['%s'] * len(entries))})"
        )
        with connection.cursor() as cursor:
            cursor.execute(sql, [self._query(terms), min(entries), max(entries), *entries])
            return {entry: parts for entry, *parts in cursor.fetchall()}

    @staticmethod
    def _query(terms: SearchTerms) -> str:
        query = " ".join(f'"{word}"' for word in terms.words)
        return f"{query}*" if terms.last_is_cut_short else query


class Postgres:
    def find(self, terms: SearchTerms, *, in_goal: bool, limit: int) -> list[int]:
        column = "goal_words" if in_goal else "words"
        sql = (
            f"SELECT id FROM runs_searchentry WHERE {column} @@ to_tsquery('xyglue', %s) "
            "ORDER BY id DESC LIMIT %s"
        )
        with connection.cursor() as cursor:
            cursor.execute(sql, [self._query(terms, " & "), limit])
            return [row[0] for row in cursor.fetchall()]

    def excerpts(self, terms: SearchTerms, entries: Sequence[int]) -> dict[int, list[str]]:
        headlines = ", ".join(f"ts_headline('xyglue', {p}, query, %(form)s)" for p in PARTS)
        sql = (
            f"SELECT id, {headlines} FROM runs_searchentry, to_tsquery('xyglue', %(query)s) query "
            "WHERE id = ANY(%(entries)s)"
        )
        form = f"StartSel={OPEN}, StopSel={CLOSE}, MaxWords=20, MinWords=8"
        with connection.cursor() as cursor:
            query = self._query(terms, " | ")
            cursor.execute(sql, {"form": form, "query": query, "entries": list(entries)})
            return {entry: parts for entry, *parts in cursor.fetchall()}

    @staticmethod
    def _query(terms: SearchTerms, joint: str) -> str:
        prefix = ":*" if terms.last_is_cut_short else ""
        query = joint.join(f"'{word}'" for word in terms.words) + prefix
        # The index drops accents in the same way.
        return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", query))


def backend() -> Backend:
    return Postgres() if connection.vendor == "postgresql" else Fts5()
