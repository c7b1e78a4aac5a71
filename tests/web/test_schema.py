"""Generated requests to every route of the API find no fault.

They go to a server of their own, and can do nothing outside it: its worker is switched off, so no
command or model is ever called; its config.toml denies every tool and allows one folder, the test's
own; and whatever names a folder is replaced by that one.
"""

import json
import os
import re
from itertools import cycle, product

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.web.processes import Server, brief_of
from xyglue_core.brief.model import BUILT_IN_TOOLS

pytestmark = pytest.mark.long

# How many generated requests each route of the API is sent.
EXAMPLES = int(os.environ.get("XYGLUE_TEST_API_EXAMPLES", 4))
STOPPABLE_WORKER = """
import os
from xyglue_site.startup import load_django
load_django("web")
from runs import worker
enqueue, stop = worker._enqueue, os.path.join(os.environ["XYGLUE_HOME"], "no-worker")
worker._enqueue = lambda run_id, **how: os.path.exists(stop) or enqueue(run_id, **how)
"""
NAMES_A_FOLDER = ("folder", "to", "at")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(tmp_path_factory.mktemp("allowed"))


@pytest.fixture(scope="module")
def idle(tmp_path_factory, folder):
    """The server, and the ids of what it holds by the first word of their routes."""
    server = Server(tmp_path_factory.mktemp("home"), prelude=STOPPABLE_WORKER).start()

    def made(route, **body):
        return [server.api.post(f"/api/{route}", json=body).raise_for_status().json()["id"]]

    try:
        done = server.start_run(mode="auto", brief=brief_of(["touch a"]), until="success")
        waiting = server.start_run("A REST API for tasks (title)", until="pending")
        (server.home / "no-worker").touch()
        denials = "".join(f'{tool} = "deny"\n' for tool in BUILT_IN_TOOLS)
        config = f"[server]\nfolders = ['{folder}']\n[permissions]\n{denials}"
        (server.home / "config.toml").write_text(config)
        unmoved = server.start_run(brief=brief_of(["true"]))
        template = brief_of(["touch a"], check="test -e a") | {"goal": "Touch a file"}
        ids = {
            "runs": [done["id"], waiting["id"], unmoved["id"]],
            "patterns": ["rate-limit"],
            "templates": made("templates", brief=template),
            "memory": made("memory", text="Use tabs."),
            "schedules": made("schedules", goal="Tidy up", cron="0 0 1 1 *"),
        }
        yield server, ids
        assert set(os.listdir(server.home / "runs")) <= {done["id"], waiting["id"]}  # noqa: PTH208
    finally:
        server.stop()


def confine(case, folder):
    for given_values in (case.body, case.query):
        if isinstance(given_values, dict):
            given_values.update({name: folder for name in NAMES_A_FOLDER if name in given_values})
    if case.path == "/api/folders":
        case.query = {"at": folder}


def test_text_that_no_database_can_hold_finds_no_fault_in_any_field(idle, folder):
    """Generated requests seldom get one such value past the checks of all the other fields."""
    server, ids = idle
    schema, faults = server.api.get("/api/openapi.json").json(), []
    usual = {"cron": "0 0 1 1 *", "fix": "backoff", "goal": "a", "match": "a", "to": folder}
    for route, operations in schema["paths"].items():
        for (method, operation), real in product(
            operations.items(), ids.get(route.split("/")[2], [1])[:2]
        ):
            address = re.sub(r"{(id|key)}", str(real), route)
            requests = [
                {"params": {parameter["name"]: "a\0"}}
                for parameter in operation["parameters"]
                if parameter["in"] == "query" and parameter["name"] not in NAMES_A_FOLDER
            ]
            if named := re.search(r"schemas/(\w+)", str(operation.get("requestBody"))):
                form = schema["components"]["schemas"][named[1]]
                body = dict.fromkeys(form.get("required", ()), "a")
                body |= {name: usual[name] for name in form["properties"] if name in usual}
                requests += [
                    {"content": json.dumps(body | {name: [text] if "items" in str(kind) else text})}
                    for name, kind in form["properties"].items()
                    for text in ("a\0", "a\ud800")
                    if "'string'" in str(kind) and name not in NAMES_A_FOLDER
                ]
            for request in requests:
                if server.api.request(method, address, **request).status_code >= 500:
                    faults.append(f"{method} {route} {request}")
    assert not faults, "\n".join(faults)


def test_generated_requests_find_no_fault_and_every_answer_fits_the_schema(idle, folder):
    server, ids = idle
    schema = schemathesis.openapi.from_dict(server.api.get("/api/openapi.json").json())
    operations = [found.ok() for found in schema.get_all_operations()]
    # What ends a wait or a run comes last, so that the others meet runs in every state.
    endings = ("rethink", "approve", "reject", "cancel")
    operations.sort(key=lambda op: (op.method == "delete", op.path.endswith(endings)))
    logged, statuses = server.log.read_text(), set()
    for operation in operations:
        real_ids = cycle([*ids.get(operation.path.split("/")[2], ()), None])

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            case=st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])
        )
        def send(real_ids, case):
            confine(case, folder)
            if real := next(real_ids):
                case.path_parameters.update(
                    {n: real for n in ("id", "key") if f"{{{n}}}" in case.path}
                )
            headers = {"Authorization": f"Bearer {server.token}", "Accept": "application/json"}
            response = case.call(base_url=server.url, headers=headers, allow_redirects=False)
            statuses.add(response.status_code)
            assert response.status_code < 500, server.log.read_text()
            case.validate_response(
                response, checks=[schemathesis.checks.response_schema_conformance]
            )

        send(real_ids)
    assert {200, 404, 409, 422} <= statuses
    assert server.log.read_text() == logged
