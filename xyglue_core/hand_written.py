"""The base of the models that people fill in by hand: Briefs, settings, playbooks and patterns."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from xyglue_core.errors import did_you_mean


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def as_key(written: str) -> str:
    return "_".join(written.lower().replace("-", " ").split())


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


AnyCase = BeforeValidator(lower_case)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_listed)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class HandWritten(BaseModel):
    """A record that people write by hand: keys forgive case and spacing, but not typos."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        tidy: dict[str, Any] = {}
        known = cls.__pydantic_fields__
        for written, value in data.items():
            key = written if written in known else as_key(str(written))
            if key not in known:
                hint = did_you_mean(key, list(known))
                raise ValueError(f"'{written}' is not a known name.{hint}")
            if key in tidy:
                raise ValueError(f"'{key}' is given twice")
            tidy[key] = value
        # A key with nothing after it means "not set".
        return {key: value for key, value in tidy.items() if value is not None}
