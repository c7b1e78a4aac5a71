"""What the tests of sessions share."""

import os

from xyglue import Agent, ScriptedProvider

SECRET = "hunter2-Zq81-x9Lp-77aB"


def scripted(*script, **keywords):
    """An agent, and the model that it talks to."""
    model = ScriptedProvider(script)
    return Agent(model, **keywords), model


def last_sent(model, request=-1):
    return model.requests[request].messages[-1]


def heard_by(session):
    events = []
    session.subscribe(events.append)
    return events


def users_environment(**variables):
    hidden = ("DJANGO_SETTINGS_MODULE", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if name not in hidden} | variables
