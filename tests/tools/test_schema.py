from itertools import product

from jsonschema import Draft202012Validator

from xyglue_core.errors import InputError
from xyglue_core.tools.mock import MockTool
from xyglue_core.tools.schema import check_params, object_schema
from xyglue_core.tools.toolbox import Toolbox

VALUES = ["", "a", "GET", "a b", True, 0, 1, None, [], {}, {"a": "b"}, {"a": 1}]
RULES = [
    *(True, False, {}, {"type": ["string", "null"]}, {"type": "string", "enum": ["a"]}),
    *({"type": "string", "minLength": 2}, {"type": "string", "maxLength": 1}),
    *({"type": "boolean", "const": False}, {"type": "object", "required": ["a"]}),
    {"type": "object", "minProperties": 1},
    {"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": False},
]


def is_accepted(tool, params):
    try:
        check_params(tool, params)
    except InputError:
        return False
    return True


def test_parameters_are_accepted_just_where_the_validator_accepts_them():
    tools = list(Toolbox())
    for rule in RULES:
        tools.append(MockTool("own"))
        tools[-1].parameters = object_schema({"given": rule}, {})
    for tool in tools:
        schema = tool.parameters
        validator, usual = Draft202012Validator(schema), dict.fromkeys(schema["required"], "a")
        changes = product([*schema["properties"], "unknown"], VALUES)
        for params in [{}, usual, *(usual | {name: value} for name, value in changes)]:
            assert is_accepted(tool, params) == validator.is_valid(params), (schema, params)
