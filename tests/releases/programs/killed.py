"""`killed.py PATTERN ARGUMENT...` is `xyglue ARGUMENT...`, killed once it has stored such an event.

It watches the table of events, which keeps its name from release to release.
"""

import os
import re
import runpy
import signal
import sys

from django.db.backends.signals import connection_created

pattern = sys.argv.pop(1)


def watch(execute, sql, params, many, context):
    result = execute(sql, params, many, context)
    if sql.startswith('INSERT INTO "runs_eventrecord"'):
        # PostgreSQL's driver wraps JSON.
        values = [str(getattr(value, "obj", value)) for value in params]
        if any(re.search(pattern, value) for value in values):
            context["connection"].on_commit(lambda: os.kill(os.getpid(), signal.SIGKILL))
    return result


def connected(connection, **_):
    connection.execute_wrappers.append(watch)


connection_created.connect(connected)
runpy.run_module("xyglue", run_name="__main__")
