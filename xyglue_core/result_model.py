"""The base of the objects that programs are given: runs, proofs, deliveries and evaluations."""

from typing import Any

from pydantic import BaseModel


class ResultModel(BaseModel):
    """Read as `result.name` or, as in the JSON form, `result["name"]`."""

    def __getitem__(self, name: str) -> Any:
        if name not in type(self).model_fields:
            raise KeyError(name)
        return getattr(self, name)
