"""Which tests cannot run for want of the user's own settings and services, and what to give.

A reason for a skip seldom names what is missing. So those tests are run again with made-up values,
and any that then runs, or fails in another way, was waiting for one.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xyglue_core.brief.model import Check, visible
from xyglue_core.environment.access import Network
from xyglue_core.environment.hosts import Host
from xyglue_core.environment.levels import REFUSED, named_hosts
from xyglue_core.known_secrets import is_secret_name
from xyglue_core.project.folder import Folder
from xyglue_core.project.outcomes.report import Case
from xyglue_core.project.paths import seen_from
from xyglue_core.proof.experiments import Experiments
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.wording import counted, error_in, some
from xyglue_core.trust.settings import FILE
from xyglue_core.trust.variables import Withheld

_CONTROLS = 10
# Where a project reads the variables that its tests then ask about.
_READ_SETTINGS = [
    f"*{name}*.{ending}"
    for name in ("conf", "settings", "env", "helper")
    for ending in ("py", "js", "[cm]js", "ts", "go", "rs")
]
_MOST_READERS = 100
_PLAIN_VALUE = re.compile(r"[A-Za-z_.]{1,40}|\d{1,5}")
_FAILED_TO_CONNECT = re.compile(
    r"(?im)^.*(?:ECONNREFUSED|connection refused|connect call failed|error 111|can't connect).*$"
)
_LOCAL_PORT = re.compile(
    r"(?:localhost|127\.0\.0\.1|::1\]?)\D{1,32}?(?:[\d.:]+\), port )?(\d{4,5})\b"
)
_LOCAL_URL = re.compile(r"(\w+)(?:\+\w+)?://(?:[^/\s]*@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?")
_SERVICES = {
    **dict.fromkeys(("postgres", "postgresql", "psql", "postgis"), 5432),
    **{"mysql": 3306, "mariadb": 3306, "redis": 6379, "mongodb": 27017, "amqp": 5672},
}


class Wants(NamedTuple):
    """`tests` show nothing until settings are handed over. `lines` are for `xyglue.toml`."""

    tests: Sequence[str] = ()
    lines: Sequence[str] = ()
    advice: str = ""


NO_WANTS = Wants()


async def find_wants(
    experiments: Experiments,
    criteria: Criteria,
    runs: Mapping[str, CheckRun],
    withheld: Withheld,
    setup: Sequence[Check] = (),
) -> Wants:
    """`runs` are the baseline's."""
    project = Folder(experiments.workspace.origin_path)
    unseen = {
        command.name: cases
        for command in (*criteria.suite, *visible(criteria.checks))
        if command.name in runs and (cases := _unseen(command, runs, command in criteria.suite))
    }
    said = {
        test: _said_of(case, project) for cases in unseen.values() for test, case in cases.items()
    }
    readers = project.find(*_READ_SETTINGS)[:_MOST_READERS] if said and withheld.variables else []
    words = set(re.findall(r"\w+", "\n".join([*said.values(), *map(project.read, readers)])))
    variables = {name: value for name, value in withheld.variables.items() if name in words}
    names = {*variables, *(name for values in withheld.files.values() for name in values)}
    files = [re.escape(posixpath.basename(path)) for path in withheld.files]
    signs = [*(rf"\b{re.escape(name)}\b" for name in names), *(rf"(?<![\w.]){f}\b" for f in files)]
    is_named = re.compile("|".join(signs) or r"(?!)").search

    tests: list[str] = []
    for command in (c for c in criteria.commands if c.name in unseen) if names else ():
        cases, waits = unseen[command.name], {}
        if experiments.is_isolated([command]):
            tried = _with_made_up_values(command, withheld, variables, experiments)
            waits = await _try_again(experiments, setup, tried, runs[command.name], cases)
        tests += (test for test in cases if waits.get(test, bool(is_named(said[test]))))

    lines = []
    needs_variables = {name for name in variables if any(name in said[test] for test in tests)}
    if tests and withheld.files:
        paths = [seen_from(withheld.place, path) for path in withheld.files]
        lines.append(f"env_files = {json.dumps(paths)}")
        needs_variables -= {name for values in withheld.files.values() for name in values}
    if needs_variables or (tests and not lines):
        lines.append(f"env = {json.dumps(sorted(needs_variables or variables))}")
    declined = " and ".join(f"`{line.partition(' ')[0]} = []`" for line in lines)
    values = [v for each in (variables, *withheld.files.values()) for v in each.values()]
    outputs = [case.output for cases in unseen.values() for case in cases.values()]
    allowed = next((command.network for command in criteria.suite), False)
    if hosts := _services(outputs, values if tests else [], allowed):
        lines.append(f"network = {json.dumps(hosts)}")
    return Wants(tests, lines, _advice(tests, lines, declined, withheld.trust_command))


def _unseen(command: Check, runs: Mapping[str, CheckRun], is_the_suite: bool) -> dict[str, Case]:
    """A check is meant to fail, so only its skips count."""
    run = runs[command.name]
    if is_the_suite and run.status in ("failed", "no_runner") and not run.failing:
        return {run.name: Case("unloaded", output=run.output)}
    return {
        test: case
        for test, case in run.tests.items()
        if case.outcome == "skipped" or (is_the_suite and case.failing)
    }


def _said_of(case: Case, project: Folder) -> str:
    files = (case.file, case.skipped_by) if case.outcome == "skipped" else ()
    return "\n".join([case.output, *map(project.read, filter(None, files))])


async def _try_again(
    experiments: Experiments,
    setup: Sequence[Check],
    command: Check,
    before: CheckRun,
    cases: Mapping[str, Case],
) -> dict[str, bool]:
    """Whether each waits for a setting, where the experiment shows that."""
    # Made-up values can also break what works without any, so some that pass are run too.
    files = {case.file for case in cases.values()}
    passing = [test for test, case in before.tests.items() if case.outcome == "passed"]
    controls = sorted(passing, key=lambda test: before.tests[test].file not in files)[:_CONTROLS]
    selection = {t: before.tests[t] for t in (*cases, *controls) if t in before.tests}
    only = None if command.name in cases else {command.name: selection}
    after = (await experiments.baseline(setup, [command], only=only))[command.name]
    whole = Case("passed" if after.status == "passed" else "failed", output=after.output)
    outcomes = {**after.tests, command.name: whole}
    is_harmless = all(t in outcomes and outcomes[t].outcome == "passed" for t in controls)
    # A file that was skipped as a whole gives way to its tests.
    opened = {case.file for test, case in after.tests.items() if test not in before.tests}

    found = {}
    for test, case in cases.items():
        now = outcomes.get(test)
        if now and case.outcome == "skipped" and now.outcome != "unloaded":
            found[test] = now.ran
        elif case.outcome == "skipped" and not now and case.file in opened:
            found[test] = True
        elif now and now.failing and _error_of(now) == _error_of(case):
            found[test] = False
        elif case.failing and (is_harmless or (now and now.outcome == "passed")):
            found[test] = True
    return found


def _error_of(case: Case) -> str:
    """Without what differs from run to run."""
    return re.sub(r"\S*[\d/]\S*", "", error_in(case.output))


def _with_made_up_values(
    command: Check, withheld: Withheld, variables: Mapping[str, str], experiments: Experiments
) -> Check:
    def assignments(values: Mapping[str, str]) -> str:
        named = ((name, value) for name, value in values.items() if name.isidentifier())
        return "".join(f"{name}={_made_up(name, value)}\n" for name, value in named)

    package, lines = experiments.workspace.origin().package, []
    for path, values in withheld.files.items():
        file = shlex.quote(f"./{seen_from(package, path)}")
        lines.append(f"printf %s {shlex.quote(assignments(values))} > {file}\n. {file}\n")
    run = f"set -a\n{''.join(lines)}{assignments(variables)}set +a\n{command.run}"
    return command.model_copy(update={"run": run})


def _made_up(name: str, value: str) -> str:
    if not value or (_PLAIN_VALUE.fullmatch(value) and not is_secret_name(name)):
        return value
    scheme = re.match(r"[a-z][a-z\d+]{1,20}://", value)
    return f"{scheme[0]}made:up@localhost:1/made_up" if scheme else "made-up-value"


def _services(outputs: Iterable[str], values: Iterable[str], allowed: Network) -> list[str]:
    """All the hosts for `network`, if tests tried or are set up to reach one that it lacks."""
    known = named_hosts(allowed)
    wanted = [*(host for output in set(outputs) for host in _hosts_tried(output))]
    for scheme, port in _LOCAL_URL.findall("\n".join(values)):
        if scheme in _SERVICES:
            wanted.append(Host("localhost", int(port or _SERVICES[scheme])))
    new = sorted({str(host) for host in wanted if not any(k.covers(host) for k in known)})
    return [*map(str, known), *new] if new and allowed is not True else []


def _hosts_tried(output: str) -> Iterator[Host]:
    for line in _FAILED_TO_CONNECT.findall(output):
        yield from (Host("localhost", int(port)) for port in _LOCAL_PORT.findall(line[:2000]))
    for host in re.findall(rf"{REFUSED} (\S+?)\.? ", output):
        yield Host.parse(host)


def _advice(tests: Sequence[str], lines: Sequence[str], declined: str, trust_command: str) -> str:
    if not lines:
        return ""
    how = (
        f"Add {' and '.join(f'`{line}`' for line in lines)} to {FILE}, then run `{trust_command}`."
    )
    if not tests:
        return f"Some tests fail because the sandbox keeps them from a service. {how}"
    return (
        f"Settings that XYGLUE withholds keep {counted(len(tests), 'test')} from running: "
        f"{some(tests, 1)}. {how} To do without, write {declined} there instead."
    )
