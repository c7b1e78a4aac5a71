"""AGENTS.md, skills and roles: as files, and in runs."""

import pytest

from tests.memory.helpers import noted, put
from tests.model_server import use
from tests.model_thinking import answers
from tests.runs.helpers import agent, brief
from xyglue_core.errors import InputError, ToolError
from xyglue_core.guidance.folder import Guidance
from xyglue_core.guidance.roles import ProjectRole

SKILL = ".agents/skills/shout/SKILL.md"
SHOUTING = "---\nname: shout\ndescription: How to shout\n---\nUse capitals.\nNo more.\n"
SAVED_AS = {
    "clean": str.encode,
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "loose": lambda text: ("\n" + text.replace("---\n", "--- \n").replace("desc", "Desc")).encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
async def test_files_are_read_alike_however_they_were_saved(tmp_path, saved):
    put(tmp_path, "agents.md", saved("Use tabs.\nAlways.\n"))
    put(tmp_path, SKILL, saved(SHOUTING))
    put(tmp_path, ".agents/skills/plain/skill.md", saved("# Plain speech\nSay less.\n"))
    put(tmp_path, "roles/Scout.md", saved("---\nMODEL: OpenAI:small\ncolor: red\n---\nBe brief.\n"))
    guidance = Guidance(tmp_path)
    assert (guidance.agents_md, guidance.problems) == ("Use tabs.\nAlways.", [])
    assert [skill.description for skill in guidance.skills.values()] == [
        "Plain speech",
        "How to shout",
    ]
    assert "capitals" not in str(guidance.sections())
    assert (
        await guidance.tools()[0].execute({"name": "Shout"})
    ).output == "Use capitals.\nNo more."
    assert guidance.role("scout") == ProjectRole("roles/Scout.md", "Be brief.", "openai:small")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("---\nmodel: openai:m\nBe brief.", "no closing line"),
        ("---\ncolor: red\nmodel: a: b\n---\nHi", "line 3: not valid YAML.*in quotes"),
        ("---\nmodel: sonnet\n---\nHi", "written provider:model"),
        ("---\nmodle: openai:m\n---\nHi", "Did you mean 'model'"),
        ("---\nmodel: [openai:a, openai:b]\n---\nHi", "one line of text"),
        ("Be brief.".encode("utf-16-le"), "Save it as UTF-8"),
        ("\n", "neither instructions nor a model"),
    ],
)
def test_a_faulty_role_gets_a_message_that_names_the_file_and_the_cause(tmp_path, content, message):
    put(tmp_path, "roles/scout.md", content)
    with pytest.raises(InputError, match=f"roles/scout.md.*{message}"):
        Guidance(tmp_path).role("scout")


def test_the_roles_folder_of_another_tool_does_no_harm(tmp_path):
    put(tmp_path, "roles/scout/tasks/main.yml", "---\n- name: Install\n")
    put(tmp_path, "roles/README.md", "---\n: not yaml\n")
    guidance = Guidance(tmp_path)
    assert (guidance.role_if_any("scout"), guidance.problems, guidance.tools()) == (None, [], [])


async def test_no_link_or_name_leads_out_of_the_folder_or_to_a_secret(project, tmp_path):
    put(tmp_path, "away/SKILL.md", "Private.")
    put(project, ".env", "KEY=Private.")
    put(project, SKILL, SHOUTING)
    put(project, ".agents/skills/shout/more.md", "Louder.")
    put(project, "roles/inner.md", "Inner.")
    (project / "AGENTS.md").symlink_to(".env")
    (project / ".agents/skills/away").symlink_to(tmp_path / "away")
    (project / "roles/away.md").symlink_to(tmp_path / "away/SKILL.md")
    (project / "roles/alias.md").symlink_to("inner.md")
    guidance = Guidance(project)
    assert "Private" not in str(guidance.sections()) and len(guidance.problems) == 2
    assert guidance.role("alias").instructions == "Inner."
    for name in ("away", "../../away/SKILL"):
        with pytest.raises(InputError):
            guidance.role(name)
    load = guidance.tools()[0].execute
    assert (await load({"name": "shout", "file": "more.md"})).output == "Louder."
    with pytest.raises(ToolError, match="leads out"):
        await load({"name": "shout", "file": "../../../notes.txt"})


@pytest.mark.parametrize(
    ("asked", "chosen", "allowed"),
    [
        ("openai:small", "openai:large", True),
        ("gemini:x", "openai:large,gemini:y", True),
        ("openai:small", "ollama:local", False),
        ("ollama:big-cloud", "ollama:local", False),
        ("openrouter:other/m", "openrouter:mine/m", False),
    ],
)
def test_a_role_cannot_choose_who_sees_the_code(asked, chosen, allowed):
    role, chosen = ProjectRole("roles/x.md", "", asked), chosen.split(",")
    assert role.models(chosen) == [asked] * allowed + chosen
    assert bool(role.refusal(chosen)) != allowed
    assert role.key(chosen, "k") == (None if asked == "gemini:x" else "k")


async def test_roles_reshape_the_three_agents_and_the_brief_says_so(model, engine, project):
    put(project, SKILL, SHOUTING)
    put(project, "roles/scout.md", "---\nmodel: anthropic:small\n---\nLook for money.")
    put(project, "roles/physicist.md", "---\nmodel: openai:m\n---\nDoubt floats.")
    put(project, "roles/architect.md", "---\nunclosed")
    put(project, "shop.py", answers.SHOP)
    model.set_script([answers.survey(), answers.analysis(), answers.design()])
    made = (await engine.run(answers.GOAL, folder=project)).brief
    scout, physicist, architect = model.requests
    assert [r.body["model"] for r in model.requests] == ["small", *["claude-opus-5-6"] * 2]
    assert "Look for money." in scout.system and "Doubt floats." in physicist.system
    assert "Your role" not in architect.system
    assert "How to shout" in scout.texts[0] and "capitals" not in scout.texts[0]
    assert [author.note for author in made.voices] == [
        "Shaped by roles/scout.md, and answered by anthropic:small.",
        "Shaped by roles/physicist.md, and answered by anthropic:claude-opus-5-6.",
        "",
    ]
    assert noted(made, "asks for openai:m, which is not used")
    assert noted(made, "roles/architect.md: the front matter has no closing line")


async def test_a_role_connects_no_model_by_itself(engine, project):
    put(project, "roles/scout.md", "---\nmodel: ollama:m\n---\nLook for money.")
    assert noted((await engine.run("Fix it", folder=project)).brief, "scout.md had no effect")
    given = brief([agent("Go.") | {"params": {"instruction": "Go.", "role": "scot"}}])
    failed = await engine.run("Fix it", folder=project, brief=given)
    assert failed.status == "failed" and "Did you mean 'scout'?" in failed.error


async def test_a_step_reads_a_skill_and_is_not_replayed_once_its_guidance_changes(
    model, quick, project
):
    put(project, SKILL, SHOUTING)
    put(project, ".gitignore", ".agents/\nroles/\nAGENTS.md\n")
    put(project, "roles/crier.md", "---\nmodel: anthropic:loud\n---\nYou are a town crier.")
    step = agent("Shout.") | {"params": {"instruction": "Shout.", "role": "crier"}}
    work = [use("read_file", path=SKILL), use("write_file", path="loud", content="HEY"), "Done."]
    engine = quick()

    async def calls(given=None):
        model.set_script(lambda request: work[request.turn])
        done = await engine.run("Shout", folder=project, brief=given)
        assert done.verified
        return done.usage.model_calls

    assert [await calls(brief([step], checks=["ls loud"])), await calls(), await calls()] == [
        3,
        3,
        0,
    ]
    first, second = model.requests[:2]
    assert first.body["model"] == "loud" and "town crier" in first.system
    assert SKILL in first.texts[0] and "capitals" not in first.texts[0]
    assert "Use capitals." in second.texts[-1]
    for name in (SKILL, "roles/crier.md", "AGENTS.md"):
        put(project, name, SHOUTING + "Twice.")
        assert await calls() == 3, name
    assert await calls() == 0
