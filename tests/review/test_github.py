import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.manual.test_examples import examples
from tests.programs import require
from tests.review.github_server import BOT, FORBIDDEN, NUMBER, PERSON, REPOSITORY, TOKEN, GitHub
from tests.review.helpers import finding, opinion
from xyglue_apps.automation.review.findings import Review, ReviewFinding
from xyglue_apps.automation.review.github import MARK, GitHubError, ReviewedPullRequest, post_review
from xyglue_apps.automation.review.markdown import as_markdown
from xyglue_core.errors import InputError

ROOT = Path(__file__).parents[2]
CLEAN = Review(subject="it", files_read=1)


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitHub() as server:
        yield server


def post(github, review=CLEAN, token=TOKEN):
    """The seconds that it waited."""
    waits = []
    post_review(
        ReviewedPullRequest(github.url, REPOSITORY, token, NUMBER, "", ""), review, waits.append
    )
    return waits


@pytest.fixture
def job(github, repo, tmp_path, monkeypatch):
    """The variables of a job on a pull request, with the base checked out."""
    github.head = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    commits = {"base": {"sha": repo.git("rev-parse", "main")}, "head": {"sha": github.head}}
    (tmp_path / "event.json").write_text(
        json.dumps({"pull_request": {"number": NUMBER, **commits}})
    )
    monkeypatch.setenv("GITHUB_API_URL", github.url)
    monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))


def run_step(name, folder, runner_temp, values, **variables):
    """Runs a step of action.yml as the runner does, with its expressions filled in."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    step = next(step for step in action["runs"]["steps"] if step["id"] == name)
    assert "${{" not in step["run"]
    values = {f"inputs.{key}": one["default"] for key, one in action["inputs"].items()} | values
    values = {f"steps.{id}.outputs.python-path": "" for id in ("own", "python")} | values
    env = {key: values[written.strip("${ }")] for key, written in step.get("env", {}).items()}
    env |= {"GITHUB_OUTPUT": str(runner_temp / "output"), "HOME": str(runner_temp)} | variables
    env |= {"RUNNER_TEMP": str(runner_temp), "GITHUB_ACTION_PATH": str(ROOT)}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False
    )


def test_the_action_comments_and_a_later_review_rewrites_that_comment(
    quick_model, github, job, repo, review, tmp_path, monkeypatch
):
    (tmp_path / "xyglue").symlink_to(Path(sys.executable).parents[1])
    quick_model.set_script([opinion(finding()), opinion()])
    inputs = {"inputs.token": TOKEN, "inputs.exclude": "docs/**\n\n*.snap\n"}
    done = run_step("run", repo.folder, tmp_path, inputs)
    assert done.returncode == 1 and done.stdout.startswith("::stop-commands::"), done.stdout
    [first] = github.bodies()
    assert "1 finding (1 high)" in first and github.head[:8] in first and "Subtract it." in first
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert review("--github").return_value == 0
    assert list(github.comments) == [1] and "No findings" in github.bodies()[0]


def test_the_action_proves_a_pull_request_in_a_comment_of_its_own(
    transactional_db, github, job, repo, tmp_path
):
    (tmp_path / "xyglue").symlink_to(Path(sys.executable).parents[1])
    github.add(f"{MARK}\nA review.", BOT)
    inputs = {"inputs.token": TOKEN, "inputs.command": "prove", "inputs.require": "verified"}
    done = run_step(
        "run", repo.folder, tmp_path, inputs | {"inputs.checks": "grep -q 5 prices.py\n"}
    )
    review, proof = github.bodies()
    assert done.returncode == 0 and review.endswith("A review."), done.stdout
    assert (
        f"## Verified: pull request {NUMBER}" in proof and proof.partition("\n")[2] in done.stdout
    )


@pytest.mark.network
def test_the_action_installs_its_own_checkout(model, github, job, repo, tmp_path):
    (repo.folder / "venv.py").write_text("raise SystemExit('planted')")
    (fetched := tmp_path / "cache/bin/python").parent.mkdir(parents=True)
    needs = f'[ "${{LD_LIBRARY_PATH%%:*}}" = {tmp_path}/cache/lib ]'
    fetched.write_text(f'#!/bin/sh\n{needs} && exec {sys.executable} "$@"\n')
    fetched.chmod(0o755)
    python = {"steps.python.outputs.python-path": str(fetched)}
    installed = run_step("install", repo.folder, tmp_path, python, HOME=str(Path.home()))
    assert installed.returncode == 0, installed.stderr
    [origin] = tmp_path.glob("xyglue/lib/*/site-packages/xyglue-*.dist-info/direct_url.json")
    assert json.loads(origin.read_text())["url"] == ROOT.as_uri()
    model.set_script([opinion()])
    done = run_step("run", repo.folder, tmp_path, {"inputs.token": TOKEN})
    assert done.returncode == 0 and "No findings" in github.bodies()[0], done.stdout


def test_the_action_takes_the_machines_python_only_if_it_will_do(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "bash").symlink_to(require("bash"))
    (programs / "python3.11").symlink_to(require("false"))
    assert run_step("own", tmp_path, tmp_path, {}, PATH=str(programs)).returncode == 0
    assert not (tmp_path / "output").exists()
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    run_step("own", tmp_path, tmp_path, {}, PATH=str(programs))
    assert (tmp_path / "output").read_text() == f"python-path={programs}/python3\n"


def test_the_action_works_in_a_container(transactional_db, github, job, repo, tmp_path):
    (tmp_path / "xyglue").symlink_to(Path(sys.executable).parents[1])
    (library := tmp_path / "cache/lib").mkdir(parents=True)
    (library / "libpython3.0.so").touch()
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "1001", repo.folder], check=True)
    inputs = {
        "inputs.token": TOKEN,
        "inputs.command": "prove",
        "inputs.require": "verified",
        "inputs.checks": f'grep -q 5 prices.py && test "$LD_LIBRARY_PATH" = {library}',
        "steps.python.outputs.python-path": f"{tmp_path}/cache/bin/python",
    }
    done = run_step("run", repo.folder, tmp_path, inputs, LD_LIBRARY_PATH=str(repo.folder))
    assert done.returncode == 0, done.stdout


@pytest.mark.network
def test_actionlint_passes_the_action_and_the_sample_workflows(tmp_path):
    create = [require("micromamba"), "create", "-qy", "-c", "conda-forge", "-p", tmp_path / "env"]
    subprocess.run([*create, "actionlint", "shellcheck"], check=True)
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_text(text := (ROOT / "action.yml").read_text())
    [sample] = examples("docs/hooks.md", "yaml")
    (workflows / "sample.yml").write_text(sample.replace("OWNER/xyglue@COMMIT", "./"))
    # It reads steps only in a workflow.
    action = yaml.safe_load(text)
    called = {"inputs": {name: {"type": "string"} for name in action["inputs"]}}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflow = {"on": {"workflow_call": called}, "jobs": {"action": job}}
    (workflows / "action.yml").write_text(yaml.safe_dump(workflow))
    lint = [tmp_path / "env/bin/actionlint", f"-shellcheck={tmp_path}/env/bin/shellcheck"]
    done = subprocess.run(lint, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_job_that_lacks_something_is_told_what(job, review, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with pytest.raises(InputError, match="Not set: GITHUB_TOKEN"):
        review("--github")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    Path(os.environ["GITHUB_EVENT_PATH"]).write_text('{"ref": "refs/heads/main"}')
    with pytest.raises(InputError, match="on: pull_request"):
        review("--github")


def test_a_shallow_clone_is_told_how_to_get_its_history(job, repo, review, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    repo.git("clone", "-q", "--depth=1", "-b", "discount", repo.folder.as_uri(), tmp_path / "thin")
    with pytest.raises(InputError, match="fetch-depth: 0"):
        review("--github", "--folder", str(tmp_path / "thin"))


@pytest.mark.parametrize(("me", "other"), [(BOT, PERSON), (PERSON, BOT)])
def test_its_comment_is_found_on_a_later_page_and_no_one_elses_is_touched(github, me, other):
    github.user = me
    github.add(f"{MARK}\nA copy.", other)
    for _ in range(230):
        github.add("Chatter.", None)
    for body in ("Something else.", f"{MARK}\nOld.", f"{MARK}\nA duplicate."):
        github.add(body, me)
    post(github)
    kept, ours = github.bodies(me)
    assert kept == "Something else." and "No findings" in ours
    assert github.bodies(other) == [f"{MARK}\nA copy."]


def test_a_review_too_long_for_a_comment_keeps_its_gravest_findings(github):
    findings = [
        ReviewFinding(**finding(title=f"Fault {n}.", detail="語 " * 700)) for n in range(120)
    ]
    post(github, Review(subject="it", files_read=1, findings=findings))
    [body] = github.bodies()
    assert "120 findings" in body and "Fault 0." in body and "more findings did not fit" in body
    assert body.endswith("```")


def test_each_kind_of_rate_limit_is_waited_out(github):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 200}
    github.faults["POST"] = [
        (403, {"message": "You have exceeded a secondary rate limit."}, {}),
        (429, {"message": "Slow down."}, {"retry-after": 17}),
        (403, {"message": "API rate limit exceeded."}, spent),
    ]
    unstated, stated, until_reset = post(github)
    assert (unstated, stated) == (60, 17) and 120 < until_reset <= 201
    assert len(github.bodies()) == 1


def test_a_write_that_went_through_despite_an_error_is_not_made_twice(github):
    github.faults["POST"] = [lambda body: github.add(body, BOT) and (502, None, {})]
    post(github)
    assert len(github.bodies()) == 1


def test_a_comment_deleted_meanwhile_is_made_again(github):
    github.add(MARK, BOT)
    github.faults["PATCH"] = [lambda _: github.comments.clear() or (404, {}, {})]
    post(github)
    assert len(github.bodies()) == 1


def test_the_review_of_an_older_commit_leaves_the_comment_alone(github):
    github.head = "newer"
    github.add(f"{MARK}\nOf the newer commit.", BOT)
    post(github)
    assert github.bodies() == [f"{MARK}\nOf the newer commit."]


@pytest.mark.parametrize(
    ("faults", "token", "complaint"),
    [
        ([], "wrong", "Bad credentials.*GITHUB_TOKEN"),
        ([FORBIDDEN], TOKEN, "pull-requests: write"),
        ([(429, {}, {"retry-after": 3000})], TOKEN, "another 3000 seconds"),
        ([(500, None, {})] * 4, TOKEN, "answered 500"),
    ],
)
def test_a_refusal_says_what_to_do(github, faults, token, complaint):
    github.faults["POST"] = list(faults)
    with pytest.raises(GitHubError, match=complaint):
        post(github, token=token)


@pytest.mark.parametrize("opening", ["", "# ", "> ", "` ", "`` ", "\\", "``` ", "\n\n"])
def test_a_findings_text_stays_text(opening):
    text = f"{opening}<img src=x> ![a](b) [c](d) @someone #12 `List<int>` </details> ```"
    words = finding(path=text, title=text, detail=text, fix=text)
    found = Review(subject=text, summary=text, findings=[words], unread={text: text})
    page = MarkdownIt().render(as_markdown(found))
    assert not any(tag in page for tag in ("<img", "<a ", "</details", "<h1", "<blockquote"))
    assert page.count("<pre>") == 1 and page.endswith("</code></pre>\n")
    assert "@\u2060someone" in page or opening == "` "
