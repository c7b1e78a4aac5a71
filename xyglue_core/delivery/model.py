"""What was handed over, as it is stored and shown."""

from pydantic import Field

from xyglue_core.proof.model import Record


class Delivery(Record):
    path: str
    folder: str
    branch: str
    commit: str
    subject: str
    pull_request: str | None = Field(None, description="Its address.")
    notes: list[str] = Field([], description="Where the commit is not just what was proven.")
