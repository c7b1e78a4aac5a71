import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xyglue_core.brief.files import brief_from_data, dump_brief, parse_brief
from xyglue_core.brief.model import BUILT_IN_TOOLS
from xyglue_core.errors import InputError
from xyglue_core.tools import toolbox

CLEAN = """\
protect: ["tests/**"]
checks:
  - name: tests pass
    run: |
      python -m pytest -q
paths:
  - id: A
    label: Générer
    steps:
      - id: generate
        tool: shell_exec
        params: {command: make parser}
      - id: wire
        tool: agent
        needs: [generate]
        params: {instruction: Call the new parser.}
"""


def parse(text, name="brief.yaml"):
    return parse_brief(text.encode(), name)


def one_step(step):
    return parse(f"paths: [{{id: A, steps: [{{id: 1, {step}}}]}}]").paths[0].steps[0]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n# Mine\nversion: 1\n\n{CLEAN}\n\n".encode(),
        CLEAN.replace("id: A", "ID:   a ").replace("checks:", "Checks:").encode(),
        CLEAN.replace("[generate]", "generate").replace('["tests/**"]', "tests/**").encode(),
        CLEAN.replace("shell_exec", "Shell_Exec").replace("{command", "{Command").encode(),
        CLEAN.replace("    steps:", "    summary:\n    steps:").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(saved):
    assert parse_brief(saved, "brief.yaml") == parse(CLEAN)


def test_json_with_tabs_and_a_bom_reads_the_same():
    text = json.dumps(parse(CLEAN).model_dump(mode="json"), indent="\t")
    assert parse_brief(text.encode("utf-8-sig"), "BRIEF.JSON") == parse(CLEAN)


@pytest.mark.parametrize("written", ["true", "1.10", "010", "no", "null", "2026-01-02", "1:30"])
def test_text_is_kept_as_it_was_written(written):
    step = one_step(f"tool: write_file, params: {{path: a, content: {written} }}")
    assert (step.id, step.params["content"]) == ("1", written)


def test_a_users_tool_gets_its_parameters_typed():
    assert one_step("tool: mine, params: {content: 5, On: true}").params == {
        "content": 5,
        "On": True,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a Brief"),
        ("- a list", "not a Brief"),
        ("checks: []", "no paths"),
        ("paths:\n\t- id: A", "line 2: not valid YAML"),
        (CLEAN + "protect: []", "line 17: 'protect' is given twice"),
        (CLEAN.replace("needs", "neds"), r"paths\[0\].steps\[1\]: 'neds'.*Did you mean 'needs'"),
        (CLEAN.replace("id: wire", "id: generate"), "'generate' is used 2 times"),
        (CLEAN.replace("id: A", "id: D"), "'A', 'B' or 'C', not 'D'"),
        (CLEAN.replace("        tool: agent\n", ""), r"steps\[1\].tool: is missing"),
        (CLEAN + "version: 2", "reads version 1, not 2"),
        (CLEAN.replace("    run", "    files: {../x: y}\n    run"), "relative file name"),
        (CLEAN.replace("    run", "    weight: .nan\n    run"), "weight"),
        ("paths: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("paths: &loop [*loop]", "expands"),
        ("[" * 5000, "nest"),
        ("- " * 900, "nest"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_another_encoding_is_refused_rather_than_misread():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        parse_brief(CLEAN.encode("cp1252"), "brief.yaml")


text = st.text() | st.sampled_from(["true", "null", "1.10", " a\n", "a\r\nb", "\ta\n\n", "~", "<<"])
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(text, st.dictionaries(text, values, max_size=3), st.sampled_from(["yaml", "json"]))
def test_export_and_import_lose_nothing(content, params, form):
    steps = [
        {"id": "a", "tool": "write_file", "params": {"path": "a", "content": content}},
        {"id": "b", "tool": "mine", "params": params, "needs": [], "idempotent": False},
    ]
    checks = [{"name": "c", "run": "true", "files": {"c.py": content}, "source": "model"}]
    brief = brief_from_data({"checks": checks, "paths": [{"id": "B", "steps": steps}]})
    assert parse(dump_brief(brief, form), f"brief.{form}") == brief


def test_the_format_knows_every_built_in_tool():
    assert set(toolbox._CLASSES) == set(BUILT_IN_TOOLS)
