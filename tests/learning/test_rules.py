"""The library's rules, against any order of runs and of people's actions."""

from contextlib import suppress

import pytest
from django.db import IntegrityError, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.learning.helpers import brief_for, finished, template_after
from xyglue_apps.learning.intake import take_in
from xyglue_apps.learning.library import curation
from xyglue_apps.learning.models import GroundRecord, Template
from xyglue_apps.learning.promotion import PathOutcome, outcome_of_success
from xyglue_core.errors import InputError, StateError

pytestmark = pytest.mark.django_db
PROVEN = PathOutcome.PROVEN

runs = st.tuples(st.sampled_from([PROVEN] * 8 + [*PathOutcome]), st.sampled_from([0, 0, 0, 1]))
actions = st.sampled_from([*curation.ACTIONS, "promote", "promote", "edit", "repeat"])


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.one_of(runs, runs, actions), min_size=5, max_size=14),
    st.integers(2, 4),
    st.booleans(),
)
def test_only_an_unbroken_streak_of_separate_runs_is_ever_promoted(events, needed, supervised):
    with transaction.atomic():
        config = {"promote_after": needed, "supervised": supervised}
        brief, last = brief_for(), finished(**config)
        take_in(last)
        pk = Template.objects.get().pk
        streak, signed, by_itself, set_aside = [False], False, False, False
        for number, event in enumerate(events):
            if event == "repeat":
                assert take_in(last) == ""
            elif event == "edit":
                brief = brief_for(checks=[{"name": "c", "run": f"test {number}"}])
                curation.edit(pk, brief, [], by="me")
                streak, signed, by_itself = [], False, False
            elif event == "promote":
                with suppress(StateError):
                    curation.promote(pk, by="me")
                signed = len(streak) >= needed and not set_aside
            elif isinstance(event, str):
                with suppress(StateError):
                    curation.ACTIONS[event](pk, by="me")
                if set_aside := event != "reinstate":
                    signed, by_itself = False, False
            else:
                outcome, by_model = event
                take_in(last := finished(outcome, brief, model_checked=bool(by_model), **config))
                if outcome in (PathOutcome.FAILED, PathOutcome.LOW_SCORE):
                    streak, signed, by_itself = [], False, False
                elif outcome == PROVEN and not set_aside:
                    streak.append(by_model and not (signed or by_itself))
                    by_itself |= len(streak) >= needed and not supervised and not any(streak)

            template = Template.objects.get()
            assert template.streak == len(streak)
            assert (template.status == "promoted") == (
                len(streak) >= needed and (signed or by_itself)
            )
            assert bool(template.promoted_by) == signed
            assert (template.status in ("rejected", "retired")) == set_aside
        transaction.set_rollback(True)


@pytest.mark.parametrize(
    ("verified", "quality", "outcome"),
    [
        (True, 0.95, PROVEN),
        (True, 0.95 - 1e-16, PROVEN),
        (True, 0.9499, PathOutcome.LOW_SCORE),
        (False, 1.0, PathOutcome.UNVERIFIED),
        (False, None, PathOutcome.UNVERIFIED),
    ],
)
def test_the_bar_is_a_verified_score_of_095(verified, quality, outcome):
    assert outcome_of_success(verified, quality) == outcome


@pytest.mark.parametrize("outcome", [o for o in PathOutcome if o != PROVEN])
def test_any_other_run_is_recorded_and_makes_no_candidate(outcome):
    assert take_in(finished(outcome)) == ""
    assert (GroundRecord.objects.count(), Template.objects.count()) == (1, 0)


def test_one_run_never_promotes_whatever_is_asked():
    assert take_in(finished(promote_after=1, supervised=False)) == "validating"


def test_the_database_itself_refuses_an_unproven_promotion():
    template_after(PROVEN, PROVEN)
    for forged in ({"status": "promoted"}, {"status": "promoted", "needed": 1}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Template.objects.update(**forged)


def test_an_edit_of_words_alone_keeps_the_proof():
    template = template_after(PROVEN, PROVEN, PROVEN, supervised=False)
    edited = curation.edit(template.pk, brief_for(domain="lists"), [], by="me")
    assert (edited.status, edited.domain) == ("promoted", "lists")
    assert curation.edit(template.pk, brief_for(), ["Books"], by="me").status == "candidate"


def test_an_edit_cannot_leave_a_template_that_could_never_be_proven():
    template = template_after(PROVEN)
    with pytest.raises(InputError, match="required check"):
        curation.edit(template.pk, brief_for(checks=[]), [], by="me")
