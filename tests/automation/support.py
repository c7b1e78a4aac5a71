"""What the tests of schedules and the assistant share."""

from runs.actions.starting import start_run
from runs.models import Run
from runs.worker import enqueue, server_runtime
from tests.web.processes import eventually
from xyglue_core.brief.files import brief_from_data

GOAL = "sort the notes"
PLAYBOOK = """
name: sorting
goal: {needs: [[sort]], allows: [the, notes], example: sort the notes}
checks:
  - {name: the notes are in order, run: sort -c notes.txt}
paths:
  - {id: A, label: In place, steps: [{id: a, tool: shell_exec, params: {command: sort -o notes.txt notes.txt}}]}
  - {id: B, label: By a copy, steps: [{id: b, tool: shell_exec, params: {command: sort notes.txt > b && mv b notes.txt}}]}
  - {id: C, label: By hand, steps: [{id: c, tool: write_file, params: {path: notes.txt, content: "one\\nthree\\ntwo\\n"}}]}
"""  # noqa: E501


def rested(run_id):
    at_rest = Run.objects.filter(pk=run_id).exclude(status__in=["queued", "running"])
    return eventually(at_rest.first)


def run_of(command, **options):
    """A run of one command that somebody else began, once it has come to rest."""
    step = {"id": "s", "tool": "shell_exec", "params": {"command": command}}
    brief = brief_from_data({"paths": [{"id": "A", "steps": [step]}]})
    run = start_run(server_runtime(), "A goal", brief=brief, for_server=True, **options)
    enqueue(run.pk)
    return rested(run.pk)
