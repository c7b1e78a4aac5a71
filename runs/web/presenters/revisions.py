"""How each revision of a Brief came about."""

from collections.abc import Iterable

from runs import events


def stories_of(happened: Iterable[events.Event]) -> dict[int, str]:
    stories: dict[int, str] = {}
    for event in happened:
        match event:
            case events.RethinkAsked():
                stories[event.revision] = " ".join([f"Asked for by {event.by}.", *wishes_of(event)])
            case events.BriefEdited() if event.restores:
                stories[event.revision] = f"Revision {event.restores}, brought back by {event.by}."
            case events.BriefEdited():
                stories[event.revision] = f"Edited by {event.by}."
            case events.BriefReady():
                stories.setdefault(event.revision, "The first Brief.")
    return stories


def wishes_of(asked: events.RethinkAsked) -> list[str]:
    said = [f"“{remark}”" for remark in asked.remarks]
    return said + [f"{constraint.name}: {constraint.kind}." for constraint in asked.settled]
