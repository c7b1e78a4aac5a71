"""Validates a call's parameters against its tool's JSON Schema."""

import json
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from xyglue_core.errors import InputError, did_you_mean, quoted
from xyglue_core.tools.base import Tool

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_ANY_OBJECT = {"type": "object"}
_MOST_PROBLEMS = 3


def object_schema(required: dict[str, Any], optional: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }


def described(kind: str, description: str, **rules: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **rules}


def check_schema(tool: Tool) -> None:
    schema = tool.parameters
    if schema == _ANY_OBJECT:
        return
    problem = f"The parameters of the tool '{tool.name}' are not a JSON Schema for an object"
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise InputError(f'{problem}: they need "type": "object".')

    from jsonschema import SchemaError

    try:
        _validator(json.dumps(schema)).check_schema(schema)
    except SchemaError as error:
        raise InputError(f"{problem}: {error.message} (at {error.json_path}).") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{problem}: {error}.") from None


def check_params(tool: Tool, params: object) -> None:
    if not isinstance(params, dict):
        raise InputError(f"The parameters for '{tool.name}' should be a mapping: {params!r:.60}")
    schema = tool.parameters
    if schema == _ANY_OBJECT or _plainly_fits(schema, params):
        return
    errors = islice(_validator(json.dumps(schema)).iter_errors(params), _MOST_PROBLEMS)
    if problems := dict.fromkeys(map(_describe, errors)):
        raise InputError(f"Wrong parameters for '{tool.name}': {' '.join(problems)}")


def _plainly_fits(schema: Any, value: object) -> bool:
    """True only where the validator, which is slow to load, would find nothing. Else it decides."""
    if not isinstance(schema, dict):
        return False
    rules = schema.keys() - {"type", "description"}
    match schema.get("type"), value:
        case "string", str(text) if rules <= {"minLength"}:
            return bool(len(text) >= schema.get("minLength", 0))
        case "boolean", bool():
            return not rules
        case "object", dict(given) if rules <= {"properties", "required", "additionalProperties"}:
            known = schema.get("properties", {})
            return all(name in given for name in schema.get("required", ())) and all(
                _plainly_fits(known.get(name), item) for name, item in given.items()
            )
    return False


@lru_cache(maxsize=256)
def _validator(schema_json: str) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(schema_json)
    # An empty registry, or a `$ref` to a URL would be fetched.
    return validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())


def _describe(error: "ValidationError") -> str:
    place = ".".join(map(str, error.absolute_path))
    within = f"{place}." if place else ""
    given: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    if error.validator == "required":
        return " ".join(f"'{within}{name}' is missing." for name in rule if name not in given)
    if error.validator == "additionalProperties" and "patternProperties" not in schema:
        known = list(schema.get("properties", ()))
        name = next(str(name) for name in given if name not in known)
        hint = did_you_mean(name, known) or f" It takes: {', '.join(known) or 'nothing'}."
        return f"'{within}{name:.60}' is not a parameter.{hint}"
    if error.validator == "type":
        kinds = rule if isinstance(rule, str) else " or ".join(rule)
        return f"'{place}' should be of type {kinds}, not {quoted(given, place)}."
    message = error.message.replace(repr(given), f"{given!r:.60}")
    return f"'{place}': {message}." if place else f"{message}."
