import re
import subprocess
from pathlib import Path

import pytest

from tests.thinking.briefs import files_of, fill, think
from tests.thinking.services import build, shell
from xyglue_core.errors import InputError

MANUAL = Path(__file__).parents[2] / "docs" / "playbooks.md"
GREET = """\
name: greet
goal:
  needs: [greet]
  slots: {who: {kind: word, after: [named, someone named]}}
paths:
  - id: a
    steps:
      - id: say
        tool: shell_exec
        params:
          command: |
            COMMAND
"""


@pytest.fixture
def with_playbook(tmp_path):
    def brief(text, goal="greet someone named Ada", project=None, **files):
        mine = fill(tmp_path / "playbooks", {"mine.yaml": text, **files})
        return think(goal, fill(tmp_path / "project", project or {}), playbook_folders=[mine])

    return brief


def greeting(command="echo {{ who }}"):
    return GREET.replace("COMMAND", command.replace("\n", "\n            "))


@pytest.mark.parametrize("letter", "AB")
def test_the_manuals_example_works(with_playbook, tmp_path, letter):
    example = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    project = {"my Words.txt": "pear\napple\n"}
    brief = with_playbook(example, 'Please sort the lines of "my Words.txt".', project)
    [check] = brief.checks
    assert (brief.playbook, check.source, brief.path(letter).source) == ("sort", "user", "user")
    assert shell(check.run, tmp_path / "project").returncode != 0
    build(brief.path(letter), tmp_path / "project")
    assert shell(check.run, tmp_path / "project").returncode == 0
    assert (tmp_path / "project/my Words.txt").read_text() == "apple\npear\n"


@pytest.mark.parametrize("who", ["$(touch${IFS}x)", "a;touch>x", "O'Brien", "{{7*7}}", "*"])
def test_a_value_reaches_a_command_only_as_data(with_playbook, tmp_path, who):
    command = 'true \'a\' "b" # it\'s\nprintf %s "$(printf %s {{ who }})"'
    [step] = with_playbook(greeting(command), f"greet someone named {who}").paths[0].steps
    assert subprocess.check_output(step.params["command"], shell=True, cwd=tmp_path) == who.encode()
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    "command",
    [
        'echo "{{ who }}"',
        "echo '{{ who }}'",
        "echo `echo {{ who }}`",
        'echo "$(echo "{{ who }}")"',
        "echo \\{{ who }}",
        "echo ${{ who }}",
        "echo $(( {{ who }} ))",
        "cat <<END\n{{ who }}\nEND",
        "true # {{ who }}",
        "echo {{ [] }}#{{ who }}",
        "echo >&{{ who }}",
        "echo $\\\n{{ who }}",
        "echo ${x:-{{ who }}}",
        "echo {{ who }} )",
        'echo a#"\n{{ who }}"',
    ],
)
def test_a_value_where_quotes_would_not_hold_is_refused(with_playbook, command):
    with pytest.raises(InputError, match=r"mine\.yaml, paths: .*quoted for you"):
        with_playbook(greeting(command))


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("echo {{ whom }}", "'whom' is undefined"),
        ("echo {{ who.__class__ }}", "SecurityError"),
        ("echo {{ folder._root }}", "SecurityError"),
        ("{% include '../project/a.txt' %}", "TemplateNotFound"),
        ("echo {{ who ", "TemplateSyntaxError"),
    ],
)
def test_a_faulty_template_names_its_file_and_fault(with_playbook, command, complaint):
    with pytest.raises(InputError, match=rf"mine\.yaml, paths: .*{complaint}"):
        with_playbook(greeting(command), project={"a.txt": "echo"})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (greeting().replace("steps:", "step:"), "Did you mean 'steps'"),
        (greeting() + "name: again\n", "line 13: 'name' is given twice"),
        (greeting() + "version: 2\n", "version"),
        (greeting().replace("goal:", "goal:\n  can_use: [Flusk]"), "Did you mean 'flask'"),
        ("", "should be a mapping"),
    ],
    ids=range(5),
)
def test_a_broken_playbook_is_reported_and_stops_no_other(with_playbook, text, complaint):
    brief = with_playbook(text, "a REST API for books")
    assert brief.playbook == "rest-service"
    assert any("mine.yaml" in note and complaint in note for note in brief.notes)


def test_a_playbook_saved_on_windows_is_the_same_playbook(with_playbook):
    saved = "\ufeff" + greeting().replace("paths:", "Paths:").replace("\n", "\r\n")
    assert with_playbook(saved) == with_playbook(greeting())


def test_a_missing_slot_or_an_extra_wish_declines(with_playbook):
    assert "names no who" in with_playbook(greeting(), "greet").notes[0]
    assert '"loudly"' in with_playbook(greeting(), "greet someone named Ada loudly").notes[0]


def test_a_users_playbook_replaces_the_built_in_one_of_its_name(with_playbook):
    mine = greeting().replace("name: greet", "name: rest-service")
    assert with_playbook(mine, "a REST API for books").playbook is None


def test_a_playbook_can_look_at_the_project(with_playbook):
    text = """
    name: index
    goal: {needs: [index]}
    let: {scripts: "{{ folder.find('*.py') }}"}
    decline: [{when: not scripts, because: there are no scripts}]
    protect: ["{{ scripts }}"]
    paths:
      - id: A
        steps:
          - each: scripts
            id: "{{ item }}"
            tool: write_file
            params: {path: "{{ item }}.txt", content: "{% include 'page.j2' %}"}
          - {when: "'Node' in project.languages", id: node, tool: list_dir}
          - {id: count, tool: shell_exec, params: {command: "wc {{ scripts }}"}}
    """
    assert "there are no scripts" in with_playbook(text, "index").notes[0]
    project = {"a b.py": "{{ 1 }}", "test_c.py": "def test(): ..."}
    page = {"page.j2": "\ufeff{{ folder.read(item) }}!\r\n"}
    brief = with_playbook(text, "index", project, **page)
    assert files_of(brief.paths[0])["a b.py.txt"] == "{{ 1 }}!\n"
    assert [step.id for step in brief.paths[0].steps] == ["a b.py", "test_c.py", "count"]
    assert brief.paths[0].steps[-1].params == {"command": "wc 'a b.py' test_c.py"}
    assert brief.suite == "python3 -m pytest -q"
    assert "a b.py" in brief.protect
