"""Every file that people write for XYGLUE reads the same, however it was saved."""

import json
import re
from pathlib import Path

import pytest

from healing.library.files import parse_patterns
from tests.thinking.briefs import think
from thinking.goal import goal_from
from thinking.playbooks.library import load_playbook
from xyglue_core.brief.files import read_brief
from xyglue_core.config import load_config
from xyglue_core.errors import InputError
from xyglue_core.guidance.folder import Guidance
from xyglue_core.mcp.config import parse_servers
from xyglue_core.trust.settings import parse_settings

ROOT = Path(__file__).parents[2]
STEPS = [{"id": "a", "tool": "shell_exec", "params": {"command": "echo café"}}]
PLAYBOOK = """\
name: greet
goal:
  example: greet
  needs: [greet]
paths:
  - id: A
    steps:
      - id: a
        tool: write_file
        params:
          path: café.txt
          content: "{% include 'included.txt' %}"
"""
PATTERN = {"key": "a", "name": "café", "category": "rate_limit", "fix": "backoff"}


def steps_that_include(file):
    (file.parent / "project").mkdir()
    (file.parent / "greet.yaml").write_text(PLAYBOOK)
    return think("greet", file.parent / "project", playbook_folders=[file.parent]).paths[0].steps


def patterns(file):
    return parse_patterns(file.read_bytes(), file.suffix[1:])


FILES = {
    "config.toml": ('[agents]\nscout = "café"\n', lambda file: load_config(file.parent)),
    "xyglue.toml": ('\nsetup = "echo café"\n', lambda file: parse_settings(file.read_bytes())),
    "mcp.json": (
        '{\n"mcpServers": {"a": {"command": "café"}}}',
        lambda file: parse_servers(file.read_bytes(), file.name),
    ),
    "brief.yaml": (f"paths:\n  - id: A\n    steps: {STEPS}\n", read_brief),
    "brief.json": (
        json.dumps({"paths": [{"id": "A", "steps": STEPS}]}, indent=1, ensure_ascii=False),
        read_brief,
    ),
    "greet.yaml": (PLAYBOOK, lambda file: load_playbook(file, "user").spec),
    "included.txt": ("A\ncafé\n", steps_that_include),
    "patterns.yaml": (f"patterns:\n  - {PATTERN}\n", patterns),
    "patterns.json": (json.dumps([PATTERN], indent=1, ensure_ascii=False), patterns),
    "patterns.csv": (f"{','.join(PATTERN)}\n{','.join(PATTERN.values())}\n", patterns),
    "roles/scout.md": (
        "---\nmodel: openai:m\n---\nA\ncafé\n",
        lambda file: Guidance(file.parents[1]).role("scout").shape(""),
    ),
    "goal.txt": ("Open\nthe café\n", goal_from),
}


def read(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True)
    file.write_bytes(content)
    return FILES[name][1](file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", FILES)
def test_a_bom_and_windows_line_ends_change_nothing(tmp_path, name, encoding):
    text = FILES[name][0]
    clean = read(tmp_path / "clean", name, text.encode())
    saved = f"\ufeff{text}".replace("\n", "\r\n").encode(encoding)
    assert read(tmp_path / "saved", name, saved) == clean and "café" in repr(clean)


@pytest.mark.parametrize("name", FILES)
def test_bytes_that_are_not_text_are_refused_with_the_file_and_the_line(tmp_path, name):
    text = FILES[name][0]
    line = text[: text.index("é")].count("\n") + 1
    # Patterns are uploaded, so there is only one file to mean.
    named = "The file" if name.startswith("patterns") else re.escape(name)
    with pytest.raises(InputError, match=rf"{named} is not UTF-8 text \(line {line}\)"):
        read(tmp_path / "saved", name, text.encode("cp1252"))


def test_no_other_module_reads_a_bom_or_strips_colours_by_itself():
    packages = ("healing", "runs", "thinking", "xyglue*")
    sources = [file for package in packages for file in ROOT.glob(f"{package}/**/*.py")]

    def having(pattern):
        found = (file for file in sources if re.search(pattern, file.read_text()))
        return {str(file.relative_to(ROOT)) for file in found}

    assert having(r"utf[-_]8[-_]sig|detect_encoding|import webencodings") == {"xyglue_core/text.py"}
    # The others act on what they read: one follows the cursor, and one turns colours into HTML.
    assert having(r'compile\(\s*r".*\\x1b') == {
        "xyglue_core/project/outcomes/text.py",
        "xyglue_core/environment/screen.py",
        "runs/web/presenters/terminal.py",
    }
