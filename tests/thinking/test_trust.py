import shutil

import pytest

from tests.thinking.briefs import fill, think
from xyglue_core.errors import InputError
from xyglue_core.trust.record import trust_of

PLAYBOOK = """\
name: greet
goal: {needs: [greet], allows: [on, no]}
checks: [{name: greeted, run: test -f hello}]
paths:
  - id: a
    steps: [{id: say, tool: shell_exec, params: {command: "{% include 'say.sh' %}"}}]
"""
FILE, SCRIPT = ".xyglue/playbooks/greet.yaml", ".xyglue/playbooks/say.sh"


@pytest.fixture
def trust(tmp_path):
    project = fill(tmp_path / "my project", {FILE: PLAYBOOK, SCRIPT: "touch hello"})
    return trust_of(tmp_path / "home", project)


def greet(trust, folder=None, goal="greet"):
    return think(goal, folder or trust.folder, trust=trust)


def test_an_untrusted_playbook_is_not_even_parsed_and_the_brief_says_how_to_trust_it(trust):
    fill(trust.folder, {".xyglue/playbooks/broken.yaml": "["})
    brief = greet(trust)
    assert brief.playbook is None
    assert brief.notes[0].endswith(f"xyglue trust '{trust.folder}'")
    assert "broken" not in str(brief.notes)


def test_a_trusted_playbook_is_used_as_the_projects_until_trust_is_revoked(trust):
    assert trust.grant() == [FILE, SCRIPT]
    brief = greet(trust, goal="greet on")
    assert (brief.paths[0].source, brief.checks[0].source) == ("project", "project")
    assert brief.notes == [f"The playbook greet is this project's own, which you trusted: {FILE}"]
    assert trust.revoke() == [FILE, SCRIPT]
    assert greet(trust).playbook is None
    assert trust.revoke() == []


@pytest.mark.parametrize("name", [FILE, SCRIPT, ".xyglue/playbooks/new/file.j2"])
def test_any_change_needs_trusting_again(trust, name):
    trust.grant()
    fill(trust.folder, {name: PLAYBOOK + "\n"})
    assert "has changed since" in greet(trust).notes[0]


def test_trust_is_bound_to_the_folder_and_judges_the_copy_that_is_used(trust, tmp_path):
    fill(trust.folder, {".xyglue/playbooks/.env": "A=1"})
    trust.grant()
    copy = shutil.copytree(trust.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".env"))
    assert greet(trust_of(trust.data_folder, copy)).playbook is None
    assert greet(trust, copy).playbook == "greet"
    (copy / SCRIPT).unlink()
    assert greet(trust, copy).playbook is None
    (tmp_path / "link").symlink_to(trust.folder)
    assert trust_of(trust.data_folder, tmp_path / "link") == trust


def test_files_that_trust_passes_over_are_never_playbooks(trust):
    trust.grant()
    other = PLAYBOOK.replace("greet", "wave")
    fill(trust.folder, {".xyglue/playbooks/__pycache__/playbook.yaml": other})
    assert greet(trust, goal="wave").playbook is None


def test_a_link_cannot_be_trusted(trust, tmp_path):
    trust.grant()
    (trust.folder / SCRIPT).rename(tmp_path / "elsewhere")
    (trust.folder / SCRIPT).symlink_to(tmp_path / "elsewhere")
    assert "is a link" in greet(trust).notes[0]
    with pytest.raises(InputError, match="is a link"):
        trust.grant()


@pytest.mark.parametrize("name", ["rest-service", "mine"])
def test_a_projects_playbook_never_takes_a_built_in_ones_place(trust, name):
    text = PLAYBOOK.replace("name: greet\n", f"name: {name}\n").replace("[greet]", "[books api]")
    fill(trust.folder, {FILE: text})
    trust.grant()
    brief = greet(trust, goal="a books API")
    assert (brief.playbook, brief.paths[0].source) == ("rest-service", "playbook")
    clash = f"A playbook was passed over. {FILE} has the name of the built-in rest-service."
    assert (clash in brief.notes) == (name == "rest-service")


@pytest.mark.parametrize(("name", "complaint"), [(".", "nothing to trust"), ("x", "not a folder")])
def test_a_folder_with_nothing_to_trust_is_refused(tmp_path, name, complaint):
    with pytest.raises(InputError, match=complaint):
        trust_of(tmp_path / "home", tmp_path / name).grant()
