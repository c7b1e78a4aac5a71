"""The one door by which a finished run enters the ground record and the template library."""

from django.db import transaction

from xyglue_apps.learning.finished import FinishedRun
from xyglue_apps.learning.library.credit import count_saving, credit
from xyglue_apps.learning.memory.entries import delete_run
from xyglue_apps.learning.models import GroundRecord, Validation
from xyglue_apps.learning.records.tracker import add_record


@transaction.atomic
def take_in(run: FinishedRun) -> str:
    """Record the run, and return what it did to its template. A second time changes nothing."""
    if GroundRecord.objects.filter(pk=run.id).exists():
        return ""
    add_record(run, count_saving(run))
    return credit(run)


def note_deleted(run_id: str) -> None:
    Validation.objects.filter(run_id=run_id).update(run_deleted=True)
    delete_run(run_id)
