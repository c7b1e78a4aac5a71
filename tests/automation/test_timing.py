from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import tzlocal

from xyglue_apps.automation.schedules.timing import clean_cron, clean_zone, next_after
from xyglue_core.errors import InputError


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def due_between(cron, zone, start, end):
    """Asked every ten minutes, as a server that keeps restarting would."""
    moments = [utc(start)]
    while moments[-1] < utc(end):
        moments.append(moments[-1] + timedelta(minutes=10))
    assert all(next_after(cron, zone, moment) > moment for moment in moments)
    times = sorted({next_after(cron, zone, moment) for moment in moments})
    return [f"{t.astimezone(ZoneInfo(zone)):%d %H:%M%z}" for t in times if t <= utc(end)]


def test_a_time_that_the_clock_skips_comes_when_it_has_jumped():
    times = due_between("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00", "2027-03-29T12:00")
    assert times == ["27 02:30+0100", "28 03:00+0200", "29 02:30+0200"]


def test_a_time_that_the_clock_shows_twice_comes_once():
    times = due_between("30 2 * * *", "Europe/Berlin", "2027-10-30T00:00", "2027-11-01T12:00")
    assert times == ["30 02:30+0200", "31 02:30+0200", "01 02:30+0100"]


def test_an_hourly_schedule_stays_hourly_while_the_clock_goes_back():
    times = due_between("0 * * * *", "Europe/Berlin", "2027-10-30T23:30", "2027-10-31T02:30")
    assert times == ["31 02:00+0200", "31 02:00+0100", "31 03:00+0100"]


def test_a_day_with_no_midnight_still_has_its_firing():
    times = due_between("0 0 * * *", "America/Santiago", "2026-09-04T12:00", "2026-09-07T12:00")
    assert times == ["05 00:00-0400", "06 01:00-0300", "07 00:00-0300"]


@pytest.mark.parametrize(
    ("typed", "cron"), [(" 0\t9  * * MON\r\n", "0 9 * * mon"), ("@Daily", "0 0 * * *")]
)
def test_cron_forgives_case_and_spacing(typed, cron):
    assert clean_cron(typed) == cron


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("every monday", "five fields"),
        ("0 0 9 * * mon", "five fields"),
        ("0 25 * * *", "bad hour"),
        ("*/0 * * * *", "bad minute"),
        ("0 0 31 2 *", "day-of-month"),
        ("² * * * *", "five fields"),
        ("0 0 * * \0", "five fields"),
    ],
)
def test_a_wrong_cron_expression_is_refused_with_its_cause(typed, cause):
    with pytest.raises(InputError, match=cause):
        clean_cron(typed)


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        ("SAT-SUN", "Sat Sun"),
        ("mon-sun", "Mon Tue Wed Thu Fri Sat Sun"),
        ("6-0", "Sat Sun"),
        ("6-7", "Sat Sun"),
        ("7-2", "Mon Tue Sun"),
        ("wed,fri-mon", "Mon Wed Fri Sat Sun"),
        ("mon-sun/2", "Mon Wed Fri Sun"),
        ("sun-tue", "Mon Tue Sun"),
    ],
)
def test_a_range_of_days_may_pass_the_end_of_the_week(typed, days):
    cron, monday = clean_cron(f"0 9 * * {typed}"), utc("2027-01-04T00:00")
    week = [monday + timedelta(days=day) for day in range(7)]
    assert [f"{d:%a}" for d in week if next_after(cron, "UTC", d).day == d.day] == days.split()


def test_a_zone_forgives_case_and_a_wrong_one_gets_a_hint():
    assert clean_zone(" america/new york ") == "America/New_York"
    with pytest.raises(InputError, match="Did you mean 'Europe/Berlin'"):
        clean_zone("Berlin")
    with pytest.raises(InputError, match="not a time zone"):
        clean_zone("../../etc/passwd")


def test_the_zone_is_the_machines_unless_one_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        tzlocal.reload_localzone()
        found = clean_zone(None)
    tzlocal.reload_localzone()
    assert found == "Asia/Tokyo"
