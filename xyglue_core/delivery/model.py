"""What was handed over, as it is stored and shown, and what a reviewer sends back."""

from typing import Literal, Self

from pydantic import Field, model_validator

from xyglue_core.hand_written import HandWritten, Name
from xyglue_core.result_model import ResultModel


class Delivery(ResultModel):
    path: str
    folder: str
    branch: str
    commit: str
    subject: str
    pull_request: str | None = Field(None, description="Its address.")
    runs: list[str] = Field([], description="The runs whose results it holds, the first first.")
    unlike: list[str] = Field([], description="Files that the proof saw in another version.")
    notes: list[str] = Field([], description="Where the commit is not just what was proven.")


class Comment(HandWritten):
    text: Name
    file: str | None = Field(None, description="As the diff names it. Default: the whole change.")
    line: int | None = Field(None, ge=1)
    side: Literal["new", "old"] = Field("new", description="`old` for a line that was removed.")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.line and self.file is None:
            raise ValueError("a comment on a line needs its file")
        return self
