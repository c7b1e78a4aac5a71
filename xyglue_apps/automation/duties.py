"""Lets one process at a time do a job. Like a run's lease, it comes free when its holder dies."""

from runs.journal.owners import is_alive, this_process
from xyglue_apps.automation.models import Duty


def take(name: str) -> bool:
    """Whether this process has the duty, now or already."""
    duty, _ = Duty.objects.get_or_create(name=name)
    if duty.owner == this_process():
        return True
    as_it_was = Duty.objects.filter(name=name, owner=duty.owner)
    return not is_alive(duty.owner) and bool(as_it_was.update(owner=this_process(), problems={}))


def give_up(name: str) -> None:
    Duty.objects.filter(name=name, owner=this_process()).update(owner="", problems={})


def report(name: str, problems: dict[str, str]) -> None:
    Duty.objects.filter(name=name, owner=this_process()).update(problems=problems)


def problems_of(name: str) -> list[str] | None:
    """None if no process is doing it."""
    duty = Duty.objects.filter(name=name).first()
    return list(duty.problems.values()) if duty and is_alive(duty.owner) else None
