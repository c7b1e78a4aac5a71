from healing.library.curation import library
from runs.journal.history import RunHistory
from runs.journal.reading import events_of
from runs.journal.thread import in_database


async def heals_of(result):
    return list(RunHistory(await in_database(events_of, result.id)).heals.values())


async def story(result):
    """Each heal as its pattern (or who diagnosed it) and its outcome."""
    return [
        (heal.started.pattern or heal.started.by, heal.finished and heal.finished.outcome)
        for heal in await heals_of(result)
    ]


async def patterns(**filters):
    return await in_database(lambda: list(library().filter(**filters)))


async def pattern(key):
    return (await patterns(key=key))[0]
