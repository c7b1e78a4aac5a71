"""The manual's examples, run as they are written."""

import ast
import re
from pathlib import Path

import pytest

from healing.detector.diagnosis import Category
from healing.failure import NEVER_RETRIED
from healing.library.files import parse_patterns
from tests.manual import command_reference
from tests.runs.helpers import files_in
from xyglue_apps.learning.library.exchange import parse_templates, template_from
from xyglue_core.config import load_config
from xyglue_core.trust.settings import parse_settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", ["docs/python.md", "docs/permissions.md", "docs/tools.md"])
async def test_the_python_examples_run(page, transactional_db, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page, "python"):
        code = compile(example, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if running := eval(code, names):
            await running
    if page == "docs/python.md":
        assert "Verified on path A" in capsys.readouterr().out
        assert {"run.sh", "README.md"} <= set(files_in(tmp_path / "shop"))


async def test_the_brief_file_example_falls_through_and_is_verified(engine, project, tmp_path):
    (tmp_path / "brief.yaml").write_text(examples("docs/brief-files.md", "yaml")[0])
    (project / "words.txt").write_text("pear\napple\n")
    result = await engine.run("Sort", folder=project, brief=tmp_path / "brief.yaml", mode="auto")
    assert (result.path_used, result.verified) == ("B", True)


def test_the_configuration_examples_load(tmp_path):
    for page in ("docs/configuration.md", "docs/permissions.md"):
        (tmp_path / "config.toml").write_text(examples(page, "toml")[0])
        assert load_config(tmp_path).model_fields_set


def test_the_prices_example_is_toml(tmp_path):
    [prices] = re.findall(r"in TOML, `(.*?)`", (ROOT / "docs/models.md").read_text())
    (tmp_path / "config.toml").write_text(f"prices = {prices}")
    assert load_config(tmp_path).prices["openai:mine"]["output"] == 4


def test_the_examples_of_other_files_load():
    def first(page, language):
        return examples(f"docs/{page}.md", language)[0].encode()

    assert parse_patterns(first("healing", "yaml"), "yaml")[0].fix.slots_needed() == {"model"}
    assert template_from(parse_templates(first("templates", "yaml"), "yaml")[0]).slot_words
    assert parse_settings(first("projects", "toml")).env_files == [".env"]


def test_every_category_that_a_pattern_can_have_is_documented():
    page = (ROOT / "docs/healing.md").read_text()
    assert [name for name in set(Category) - NEVER_RETRIED if f"`{name}`" not in page] == []


def test_every_setting_is_documented():
    from xyglue import EngineConfig

    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in EngineConfig.model_fields if f"`{name}`" not in page] == []


def test_every_exported_name_is_documented():
    import xyglue

    text = "".join(page.read_text() for page in PAGES)
    assert [name for name in xyglue.__all__ if not re.search(rf"\b{name}\b", text)] == []


def test_the_command_reference_is_what_the_help_says():
    assert command_reference.PAGE.read_text() == command_reference.reference(), "Run `make docs`."


def test_the_index_has_every_page():
    index = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            if not file.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []
