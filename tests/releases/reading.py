"""All that a data folder holds, as its database has it and as its server tells it."""

import json
import sqlite3
from contextlib import closing, suppress

import psycopg

from tests import postgres

_LISTS = [
    "runs?limit=100",
    "templates?limit=100",
    "patterns?limit=500",
    "schedules",
    "memory?limit=100",
    "activity?limit=500",
    "assistant/messages?after=0",
    "needs-you",
    "stats",
    "search?q=broke",
]
_OF_A_RUN = ["", "/events?limit=5000", "/output", "/changes", "/diff"]


def tables_of(home):
    """Each table's rows, by their first column. No process may have the database open."""
    if postgres.SERVER:
        database = psycopg.connect(postgres.database_of(str(home)))
        # The queue's tables are filled again from the runs.
        names = "pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'procrastinate%'"
        listing = f"SELECT tablename FROM {names}"
    else:
        database = sqlite3.connect(home / "xyglue.sqlite3")
        listing = (
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
    tables = {}
    with closing(database):
        for (table,) in database.execute(listing).fetchall():
            rows = database.execute(f'SELECT * FROM "{table}"')
            columns = [column[0] for column in rows.description]
            tables[table] = {
                row[0]: dict(zip(columns, map(_parsed, row), strict=True)) for row in rows
            }
    return tables


def _parsed(value):
    """SQLite keeps JSON as text, in which a new key would count as a change."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def routes_of(server):
    """Every route that reads something stored."""

    def each(route, key="id"):
        return [item[key] for item in server.call("GET", route)["items"]]

    return [
        *_LISTS,
        *(f"runs/{run}{part}" for run in each("runs?limit=100") for part in _OF_A_RUN),
        *(f"templates/{number}" for number in each("templates?limit=100")),
        *(f"patterns/{key}" for key in each("patterns?limit=500", "key")),
        *(f"schedules/{number}" for number in each("schedules")),
    ]


def answers_of(server, routes):
    """Those that succeed: a run with no result has no diff."""
    answers = {}
    for route in routes:
        response = server.api.get(f"/api/{route}")
        assert response.status_code < 500, route
        if response.is_success:
            is_json = "json" in response.headers["Content-Type"]
            answers[route] = response.json() if is_json else response.content
    return answers
