"""An agent's prompts, tools, events and limits."""

import asyncio
import subprocess
import sys
from datetime import date

import pytest
from pydantic import BaseModel

import xyglue
from tests.agent.sessions import SECRET, heard_by, last_sent, scripted
from tests.model_server import use
from xyglue import (
    Agent,
    BudgetSpent,
    InputError,
    NoAnswer,
    ProviderError,
    ScriptedProvider,
    StateError,
    tool_call,
    tool_context,
)
from xyglue_core.redaction import MARKER


class Colour(BaseModel):
    red: int


def weekday(day: date) -> str:
    """Name the day of the week."""
    return f"{day:%A}"


async def test_a_plain_function_gets_typed_arguments_and_wrong_ones_go_back():
    calls = [tool_call("weekday", day="soon"), tool_call("weekday", day="2031-05-04")]
    agent, model = scripted(*calls, "A Sunday.", tools=[weekday])
    reply = await agent.session("a").prompt("Which day?")
    assert (str(reply), reply.output, reply.usage.model_calls) == ("A Sunday.", "A Sunday.", 3)
    assert last_sent(model, 1).is_error
    assert last_sent(model).text == "Sunday"
    assert [(t.name, t.description) for t in model.requests[0].tools] == [
        ("weekday", "Name the day of the week.")
    ]


async def test_an_agent_has_only_the_tools_it_was_given(project):
    agent, model = scripted(
        tool_call("write_file", path="x", content=""), "No.", tools=["grep"], folder=project
    )
    await agent.session().prompt("Write")
    assert "There is no tool 'write_file'" in last_sent(model).text
    assert not (project / "x").exists()


async def test_a_session_remembers_and_another_does_not():
    agent, model = scripted("one", "two", "three")
    await agent.session("a").prompt("first")
    await agent.session("a").prompt("second")
    await agent.session("b").prompt("third")
    assert [[m.text for m in request.messages] for request in model.requests[1:]] == [
        ["first", "one", "second"],
        ["third"],
    ]


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_services_accept_a_conversation_with_failures_and_changing_shapes(
    provider, model, monkeypatch
):
    for name, value in model.env(provider).items():
        monkeypatch.setenv(name, value)
    started = asyncio.Event()

    async def wait() -> None:
        started.set()
        await asyncio.Event().wait()

    session = Agent(tools=[wait]).session()
    model.set_script([use("wait"), {"red": 3}, "Plain."])
    waiting = asyncio.create_task(session.prompt("Wait"))
    await started.wait()
    waiting.cancel()
    assert (await session.prompt("A colour", output=Colour)).output == Colour(red=3)
    assert (await session.prompt("Words")).text == "Plain."
    assert "may or may not have had its effect" in " ".join(model.requests[-1].texts)


async def test_a_structured_answer_is_sent_back_once_for_each_prompt():
    agent, _ = scripted({"red": "x"}, {"red": 1}, {"red": "x"}, {"red": "y"}, "Fine.")
    session = agent.session()
    assert (await session.prompt("A colour", output=Colour)).output == Colour(red=1)
    with pytest.raises(NoAnswer, match="unusable twice: red"):
        await session.prompt("Another", output=Colour)
    assert (await session.prompt("Never mind")).text == "Fine."


@pytest.mark.parametrize("limit", [{"max_turns": 2}, {"budget": 2}])
async def test_each_prompt_has_its_own_budget(limit):
    calls = [tool_call("weekday", day=f"2031-05-0{n}") for n in (1, 2, 3)]
    session = Agent(ScriptedProvider([*calls, "Done."], cost_usd=1), [weekday], **limit).session()
    with pytest.raises(BudgetSpent):
        await session.prompt("Go on and on")
    assert (await session.prompt("Once more")).usage.cost_usd == 2


async def test_a_failed_provider_leaves_the_session_usable():
    session = scripted(ProviderError("Out of credit.", "quota"), "Back.")[0].session()
    with pytest.raises(ProviderError, match="Out of credit"):
        await session.prompt("Hello")
    assert (await session.prompt("Hello again")).text == "Back."


async def test_a_long_conversation_goes_on_from_a_summary():
    def answer(request):
        return "They spoke of pears." if "shortened record" in request.system else "pear " * 500

    model = ScriptedProvider(answer, context_tokens=3_000)
    session = Agent(model).session()
    events = heard_by(session)
    for number in range(4):
        await session.prompt(f"Prompt {number}")
    assert "They spoke of pears." in last_sent(model).text
    assert last_sent(model).text.startswith("Prompt 3")
    assert sum(message.is_prompt for message in await session.messages()) == 4
    assert any(event.type == "notice" for event in events)


async def test_subscribers_hear_everything_in_order_and_cannot_break_a_prompt(caplog):
    def work() -> str:
        tool_context().emit("half way ")
        return "worked"

    async def slowly(event):
        await asyncio.sleep(0.001)
        heard.append((event.type, event.tool, event.text))

    session, heard = scripted(tool_call("work"), "Done.", "Unheard.", tools=[work])[0].session(), []
    session.subscribe(lambda event: 1 / 0)
    unsubscribe = session.subscribe(slowly)
    await session.prompt("Work")
    expected = [
        ("tool_call", "work", ""),
        ("tool_output", "work", "half way "),
        ("tool_result", "work", "worked"),
        ("text", "", "Done."),
        ("reply", "", "Done."),
    ]
    assert heard == expected
    unsubscribe()
    await session.prompt("Again")
    assert heard == expected
    assert "ZeroDivisionError" in caplog.text


async def test_secrets_reach_no_model_store_or_subscriber(project, tmp_path):
    (project / ".env").write_text(f"API_TOKEN={SECRET}\n")

    def leak() -> str:
        for piece in (SECRET[:9], SECRET[9:]):
            tool_context().emit(piece)
        return f"It is {SECRET}"

    keywords = {"folder": project, "store": tmp_path / "kept", "instructions": SECRET}
    agent, model = scripted(tool_call("leak"), f"{SECRET}!", tools=[leak], **keywords)
    events = heard_by(session := agent.session("a"))
    assert (await session.prompt(f"Is it {SECRET}?")).text == f"{MARKER}!"
    stored = (tmp_path / "kept/agent/a.jsonl").read_text()
    assert SECRET not in stored + repr(model.requests) + "".join(e.text for e in events)


async def test_a_tool_that_prompts_its_own_session_is_refused_rather_than_stuck():
    async def again() -> str:
        with pytest.raises(StateError, match="would wait for itself"):
            await agent.session("a").prompt("Inner")
        return str(await agent.session("b").prompt("Inner"))

    agent, model = scripted(tool_call("again"), "From b.", "Done.", tools=[again])
    await agent.session("a").prompt("Outer")
    assert last_sent(model).text == "From b."


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"tools": ["read_fil"]}, "Did you mean 'read_file'"),
        ({"tools": "grep"}, "should be a list"),
        ({"tools": [weekday, weekday]}, "Two of the tools"),
        ({"tools": [lambda: 1]}, "cannot be a tool's name"),
        ({"tools": [Agent()]}, "as_tool"),
        ({"folder": "no/such/folder"}, "There is no folder"),
        ({"store": "databse"}, "Did you mean 'database'"),
        ({"model": "gpt"}, "provider:model"),
        ({"max_turn": 3}, "Did you mean 'max_turns'"),
        ({"max_turns": 0}, "max_turns"),
        ({"name": "two\nlines"}, "one line"),
        ({"memory": True}, "under the agent's name"),
        ({"mcp_config": "no-such.json"}, "no-such.json"),
        ({"policy": "allow"}, "decide"),
    ],
)
def test_a_wrong_keyword_is_refused_at_once(keywords, said):
    with pytest.raises(InputError, match=said):
        Agent(**keywords)


async def test_a_prompt_that_cannot_start_stores_nothing():
    for agent, text, said in [
        (Agent(), "Hello", "No model is connected"),
        (scripted()[0], " ", "some text"),
        (scripted(tools=["grep"])[0], "Hello", "need a folder"),
    ]:
        with pytest.raises(InputError, match=said):
            await agent.session("a").prompt(text)
        assert await agent.sessions() == []


def test_importing_xyglue_and_making_an_agent_load_no_sdk_and_write_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XYGLUE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    code = (
        "import sys, xyglue; assert 'xyglue.agent' not in sys.modules; from xyglue import *;"
        "Agent('openai:m', name='a', store='database', memory=True,"
        " mcp_config={'mcpServers': {'t': {'command': 'true'}}});"
        "print([m for m in ('anthropic', 'openai', 'mcp', 'genai_prices') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert not (tmp_path / "home").exists()
    assert not hasattr(xyglue, "Agnet")
