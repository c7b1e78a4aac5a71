"""A project's xyglue.toml, and tests that need the user's own settings and services."""

import codecs
import os

import pytest

from tests.environment.servers import serving
from tests.projects.files import ADDS, CHECK, SUBTRACTS, commit, make, notes_of, trust, unit_test
from tests.runs.helpers import brief, events_of, files_in, run_auto, sh, write, xyglue
from xyglue_core.trust.settings import parse_settings

SECRET = "made-up-4f9a1c77e2"
DOUBLES = "def double(a):\n    return 2 * a\n"
FIXES, BREAKS_DOUBLE = [write("calc.py", ADDS + DOUBLES)], [write("calc.py", ADDS)]


@pytest.fixture
def calc(project):
    """Neither the test that is skipped nor its reason names the setting."""
    skip = "@unittest.skipUnless(config.IS_READY, 'not configured')"
    files = {
        ".env": f"SHOP_TOKEN={SECRET}\n",
        ".gitignore": ".env\n",
        "calc.py": SUBTRACTS + DOUBLES,
        "config.py": "import os\nIS_READY = 'SHOP_TOKEN' in os.environ\n",
        "test_calc.py": unit_test("assert calc.double(2) == 4", "import calc, config", skip),
    }
    return make(project, files)


async def test_a_skip_for_want_of_a_setting_is_told_and_keeps_a_result_unproven(engine, calc):
    waiting = await engine.run("Mend add", brief=brief(BREAKS_DOUBLE, checks=[CHECK]), folder=calc)
    assert waiting.brief.baseline.best_grade == "unproven"
    assert f'`env_files = [".env"]` to xyglue.toml, then run `xyglue trust {calc}`' in notes_of(
        waiting
    )
    result = await engine.approve(waiting)
    assert result.proof.grade == "unproven" and "test_calc.py::" in result.proof.reasons[0]


@pytest.mark.long
async def test_handing_it_over_while_the_brief_waits_shows_what_broke(engine, calc):
    given = brief(BREAKS_DOUBLE, FIXES, checks=[CHECK])
    waiting = await engine.run("Mend add", brief=given, folder=calc)
    trust(calc, 'env_files = [".env"]')
    result = await engine.approve(waiting)
    assert [attempt.proof.grade for attempt in result.attempts] == ["broken", "verified"]


async def test_a_file_that_is_skipped_as_a_whole_counts_too(engine, calc):
    skips = "import config\nif not config.IS_READY:\n    raise unittest.SkipTest('later')"
    make(calc, {"test_calc.py": unit_test("pass", skips)})
    assert (
        "env_files" in (await run_auto(engine, FIXES, checks=[CHECK], folder=calc)).proof.reasons[0]
    )


async def test_declining_lets_it_be_verified(engine, calc):
    trust(calc, "env_files = []")
    assert (await run_auto(engine, FIXES, checks=[CHECK], folder=calc)).verified


async def test_a_skip_for_another_reason_and_a_red_test_are_no_want(engine, calc):
    skipped = unit_test("os.environ['SHOP_TOKEN']", decorator="@unittest.skip('Windows only')")
    make(calc, {"test_calc.py": skipped, "test_red.py": unit_test("assert 1 == 2")})
    result = await run_auto(engine, FIXES, checks=[CHECK], folder=calc)
    assert result.verified and "xyglue.toml" not in notes_of(result)


@pytest.mark.parametrize("others_use_it", [False, True])
async def test_a_failure_that_names_no_setting_counts_unless_any_value_breaks_the_rest(
    engine, calc, others_use_it
):
    connects = "import config; assert not config.IS_READY, 'Refused'"
    red = unit_test(f"{connects}; raise OSError('No socket')")
    make(calc, {"test_calc.py": red, "test_b.py": unit_test(connects if others_use_it else "pass")})
    result = await run_auto(engine, FIXES, checks=[CHECK], folder=calc)
    assert result.verified == others_use_it == ("env_files" not in notes_of(result))


async def test_a_variable_of_the_users_shell_is_offered_by_its_name(engine, calc, monkeypatch):
    (calc / ".env").unlink()
    make(calc, {"test_calc.py": unit_test("pass", "os.environ['SHOP_TOKEN']")})
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    stopped = await run_auto(engine, FIXES, checks=[CHECK], folder=calc)
    assert stopped.status == "pending" and '`env = ["SHOP_TOKEN"]`' in notes_of(stopped)
    trust(calc, 'env = ["SHOP_TOKEN"]')
    assert (await run_auto(engine, FIXES, checks=[CHECK], folder=calc)).verified


async def test_a_variable_of_the_shell_counts_where_only_the_configuration_names_it(
    engine, calc, monkeypatch
):
    (calc / ".env").unlink()
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    result = await run_auto(engine, BREAKS_DOUBLE, checks=[CHECK], folder=calc)
    assert result.proof.grade == "unproven" and '`env = ["SHOP_TOKEN"]`' in result.proof.reasons[0]


async def test_commands_get_the_file_and_its_values_and_nothing_stores_them(engine, calc):
    trust(calc, 'env_files = ".env"\ntest = "true"\n[env]\nMODE = "quick"\nRETRIES = 3')
    shows = sh("echo $MODE $RETRIES $SHOP_TOKEN; cat .env; ! echo > .env", answers=True)
    result = await run_auto(engine, [shows], folder=calc)
    assert result.output.startswith("quick 3 [xyglue:redacted]\nSHOP_TOKEN=[xyglue:redacted]")
    assert result.brief.suite == "true" and await engine.diff(result) == b""
    stored = files_in(f"{os.environ['XYGLUE_HOME']}/runs/{result.id}").values()
    assert not any(SECRET.encode() in data for data in stored)
    assert (
        SECRET not in str(await events_of(engine, result)) and SECRET in (calc / ".env").read_text()
    )


@pytest.mark.long
async def test_a_follow_up_is_given_and_redacts_the_same(engine, calc):
    make(calc, {"api/.env": "DEEP_TOKEN=made-up-51b0d3aa\n"})
    trust(calc, "env_files = ['api/.env']\ntest = 'true'")
    first = await run_auto(engine, FIXES, folder=calc)
    second = await run_auto(engine, [sh("cat api/.env", answers=True)], follows=first.id)
    assert second.output.strip() == "DEEP_TOKEN=[xyglue:redacted]"


async def test_settings_count_only_as_they_were_trusted(engine, calc):
    make(calc, {"xyglue.toml": "env_files = ['.env']"})
    looks = [sh("echo ${SHOP_TOKEN-none}", answers=True)]
    for why in ("you have not trusted it", "it changed since"):
        result = await engine.run("Look", brief=brief(looks, suite=False), folder=calc, mode="auto")
        assert result.output.strip() == "none" and why in notes_of(result)
        trust(calc, "env_files = []")
        make(calc, {"xyglue.toml": "env_files = ['.env']"})


async def test_a_link_out_of_the_project_is_not_handed_over(engine, calc, tmp_path):
    trust(calc, "env_files = ['.env', 'absent.env']\ntest = 'true'")
    (calc / ".env").rename(tmp_path / "private")
    (calc / ".env").symlink_to(tmp_path / "private")
    result = await run_auto(engine, [sh("echo ${SHOP_TOKEN-none}", answers=True)], folder=calc)
    assert result.output.strip() == "none" and "is a link out of the project" in notes_of(result)
    assert "names absent.env in `env_files`, and there is no such file" in notes_of(result)


@pytest.mark.long
async def test_a_service_is_offered_and_then_reached_by_tests_alone(engine, calc):
    (calc / ".env").unlink()
    with serving({"/": b"ok"}) as service:
        connects = f"http.client.HTTPConnection('localhost', {service.port}).request('GET', '/')"
        body = f"try: {connects}\n        except OSError as e: self.fail(f'{service.host}: {{e}}')"
        make(calc, {"test_calc.py": unit_test(body, "import http.client")})
        line = f'network = ["localhost:{service.port}"]'
        assert f"`{line}`" in notes_of(await run_auto(engine, FIXES, checks=[CHECK], folder=calc))

        trust(calc, line)
        tries = {
            "name": "t",
            "run": f'python3 -c "import http.client; {connects}"',
            "source": "model",
        }
        given = brief(FIXES, checks=[CHECK, tries | {"required": False}], source="model")
        result = await engine.run("Mend add", brief=given, folder=calc, mode="auto")
    assert result.verified and result.brief.baseline.suite[0].passing == 1
    assert [check.after for check in result.proof.checks] == ["passed", "failed"]


@pytest.mark.long
async def test_a_proof_of_anyones_change_says_the_same(engine, calc):
    make(commit(calc), {"calc.py": ADDS})
    proof = await engine.prove(folder=calc, checks=[CHECK])
    assert proof.grade == "unproven" and "env_files" in proof.reasons[0]
    trust(calc, "env_files = ['.env']")
    assert (await engine.prove(folder=calc, checks=[CHECK])).grade == "broken"


CLEAN = (
    'test = "make test"\nenv = ["A", "B=1"]\nenv_files = [".env"]\nnetwork = ["localhost:5432"]\n'
)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("env_files", "Env-Files")
        .replace('["localhost:5432"]', '"LOCALHOST:5432"')
        .encode(),
    ],
)
def test_the_file_as_people_save_it_reads_as_a_clean_one(saved):
    assert parse_settings(saved) == parse_settings(CLEAN.encode())


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "cause"),
    [("tests = 'a'", "Did you mean"), ("env = [1]", "list of names"), ("test = ", "line 1")],
)
def test_a_faulty_file_is_not_trusted(project, text, cause):
    make(project, {"xyglue.toml": f"{text}\n"})
    done = xyglue("trust", project)
    assert done.returncode == 2 and cause in done.stderr and "xyglue.toml" in done.stderr
