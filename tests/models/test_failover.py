import pytest

from xyglue_core.models import failover
from xyglue_core.models.failover import Failover, RetryPolicy
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, ProviderError
from xyglue_core.models.scripted import ScriptedProvider

HELLO = ModelRequest("", [Message.user("Hello")])


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.extend([seconds] if seconds else [])

    monkeypatch.setattr(failover.asyncio, "sleep", sleep)
    return waits


def failing(kind, **details):
    return ScriptedProvider(lambda _: ProviderError(f"Failed: {kind}.", kind, **details))


async def test_retry_after_is_waited_for(waits):
    provider = ScriptedProvider([ProviderError("Slow down.", "rate_limit", retry_after=17), "Hi"])
    assert (await Failover([provider]).reply(HELLO)).text == "Hi" and waits == [17]


async def test_retries_back_off_and_end_and_the_failed_provider_cools_down(waits):
    down = failing("server")
    both = Failover([down, ScriptedProvider(["One", "Two"])])
    assert [(await both.reply(HELLO)).text for _ in range(2)] == ["One", "Two"]
    assert len(down.requests) == 4 and len(waits) == 3 and waits[0] < waits[1] < waits[2] <= 4


async def test_the_first_provider_is_preferred_again_once_it_has_rested():
    first = ScriptedProvider([ProviderError("Down."), "First"])
    both = Failover(
        [first, ScriptedProvider(lambda _: "Second")], RetryPolicy(attempts=1, cooldown=0)
    )
    assert [(await both.reply(HELLO)).text for _ in range(2)] == ["Second", "First"]


async def test_a_long_retry_after_is_neither_waited_for_nor_ignored(waits):
    limited = failing("rate_limit", retry_after=3600)
    alone = Failover([limited])
    for _ in range(2):
        with pytest.raises(ProviderError) as caught:
            await alone.reply(HELLO)
        assert caught.value.retry_after > 3000
    assert len(limited.requests) == 1 and waits == []


async def test_when_all_fail_the_error_names_each_and_keeps_what_a_person_can_fix():
    with pytest.raises(ProviderError, match=r"server.*quota") as caught:
        await Failover([failing("server"), failing("quota")]).reply(HELLO)
    assert caught.value.needs_person


async def test_an_overflow_is_the_callers_to_fix_and_changes_no_model():
    second = ScriptedProvider(["Hi"])
    with pytest.raises(ProviderError) as caught:
        await Failover([failing("context_overflow", context_tokens=9), second]).reply(HELLO)
    assert caught.value.context_tokens == 9 and second.requests == []
