"""Lets one process at a time do a job. Like a run's lease, it comes free when its owner dies."""

from runs.journal.owners import is_alive, this_process
from xyglue_apps.automation.models import JobLock


def take(name: str) -> bool:
    """Whether this process has the lock, now or already."""
    lock, _ = JobLock.objects.get_or_create(name=name)
    if lock.owner == this_process():
        return True
    as_it_was = JobLock.objects.filter(name=name, owner=lock.owner)
    return not is_alive(lock.owner) and bool(as_it_was.update(owner=this_process(), problems={}))


def give_up(name: str) -> None:
    JobLock.objects.filter(name=name, owner=this_process()).update(owner="", problems={})


def report(name: str, problems: dict[str, str]) -> None:
    JobLock.objects.filter(name=name, owner=this_process()).update(problems=problems)


def problems_of(name: str) -> list[str] | None:
    """None if no process is doing it."""
    lock = JobLock.objects.filter(name=name).first()
    return list(lock.problems.values()) if lock and is_alive(lock.owner) else None
