"""Reads cron expressions and time zones, and works out when a schedule is next due."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from xyglue_core.errors import InputError, did_you_mean, quoted

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEK = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAYS = {name: day for day, name in enumerate(_WEEK)} | {str(day): day for day in range(8)}
_FORM = (
    "It takes five fields (minute, hour, day of month, month, day of week): "
    "`0 9 * * mon` is every Monday at 09:00."
)


def clean_cron(typed: str) -> str:
    cron = " ".join(typed.split()).lower()
    cron = _NICKNAMES.get(cron, cron)
    refusal = f"{typed!r:.80} is not a cron expression"
    # cronsim would take a sixth field for seconds, where other programs mean a year.
    if len(cron.split()) != 5 or not (cron.isascii() and cron.isprintable()) or len(cron) > 400:
        raise InputError(f"{refusal}. {_FORM}")
    times, _, days = cron.rpartition(" ")
    cron = f"{times} {','.join(map(_within_one_week, days.split(',')))}"
    try:
        next(CronSim(cron, datetime.now(UTC)))
    except CronSimError as error:
        raise InputError(f"{refusal}: {str(error).lower()}. {_FORM}") from None
    except StopIteration:
        raise InputError(f"`{cron}` names a day that never comes.") from None
    return cron


def _within_one_week(days: str) -> str:
    """cronsim's week begins on Sunday, so `sat-sun` or `fri-mon` would run backwards."""
    span = re.fullmatch(r"(\w+)-(\w+)(?:/([1-9]))?", days)
    if not (span and span[1] in _DAYS and span[2] in _DAYS):
        return days
    first, last = _DAYS[span[1]], _DAYS[span[2]]
    if first <= last:
        return days
    return ",".join(_WEEK[day % 7] for day in range(first, last + 8, int(span[3] or 1)))


def clean_zone(typed: str | None) -> str:
    """The zone's proper name. By default, this machine's."""
    name = (typed or "").strip() or _local_zone()
    zones = zone_names()
    if found := zones.get(name.lower().replace(" ", "_")):
        return found
    by_city = [zone for key, zone in zones.items() if key.endswith(f"/{name.lower()}")]
    hint = f" Did you mean '{by_city[0]}'?" if by_city else did_you_mean(name, [*zones.values()])
    raise InputError(f"{quoted(name)} is not a time zone, as Europe/Berlin is.{hint}")


@cache
def zone_names() -> dict[str, str]:
    """By their lower-case form. `localtime` would mean another zone on each machine."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def next_after(cron: str, zone: str, moment: datetime) -> datetime:
    # In an hour that comes twice, cronsim starts from its first coming, which may have passed.
    # Times are compared in UTC: within one zone, Python compares the clock's face.
    times = (time.astimezone(UTC) for time in CronSim(cron, moment.astimezone(ZoneInfo(zone))))
    return next(time for time in times if time > moment.astimezone(UTC))


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()


def on_the_clock(moment: datetime, zone: str) -> str:
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M}"


def _local_zone() -> str:
    try:
        # A machine that names no zone keeps UTC.
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError) as error:
        raise InputError(f"This machine's time zone is unclear ({error}). Name one.") from None
