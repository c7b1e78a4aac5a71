"""`killed.py PATTERN ARGUMENT...` is `xyglue ARGUMENT...`, killed once it has stored such an event.

It watches the table of events, which keeps its name from release to release.
"""

import json
import os
import re
import runpy
import signal
import sys

from django.db.backends.signals import connection_created

pattern = sys.argv.pop(1)


def unwrapped(value):
    """PostgreSQL's driver wraps JSON, which SQLite is given as text."""
    return json.dumps(value.obj) if hasattr(value, "obj") else ""


def watch(execute, sql, params, many, context):
    result = execute(sql, params, many, context)
    is_an_event = sql.startswith('INSERT INTO "runs_eventrecord"')
    if is_an_event and re.search(pattern, json.dumps(params, default=unwrapped)):
        context["connection"].on_commit(lambda: os.kill(os.getpid(), signal.SIGKILL))
    return result


def connected(connection, **_):
    connection.execute_wrappers.append(watch)


connection_created.connect(connected)
runpy.run_module("xyglue", run_name="__main__")
