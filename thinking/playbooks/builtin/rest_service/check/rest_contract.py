"""Holds a service to the contract in resources.json, from the outside.

Usage: python3 rest_contract.py FOLDER. It starts FOLDER/run.sh on a scratch database.
"""

from __future__ import annotations

import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote

PASSWORD = "correct horse battery"
NO_SUCH_ID = 987654321
STAMPS = ("created", "updated")
WRONG: dict[str, list[Any]] = {
    "text": [5, "\ud800"],
    "integer": ["7", 1.5, True, 10**30],
    "number": ["7", True, float("nan")],
    "boolean": ["yes", 1],
    "email": ["no at sign"],
    "password": ["short"],
    "date": ["2030-02-30", 20300131],
    "datetime": ["tomorrow", 1900000000],
    "list": ["one", [1]],
    "reference": ["1", NO_SUCH_ID],
}


class Broken(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Broken(complaint)


class RunningService:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.script = folder / "run.sh"
        self.database = scratch / "contract.sqlite3"
        self.log = scratch / "service.log"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        require(self.script.is_file(), f"there is no service yet: {self.script} is missing")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        settings = {"HOST": "127.0.0.1", "PORT": self.port, "DATABASE_PATH": self.database}
        environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
        with self.log.open("ab") as log:
            command = ["sh", str(self.script)]
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise Broken("run.sh did not start a service on $PORT")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def expect(self, statuses: tuple[int, ...], method: str, path: str, body: Any = None) -> Any:
        """The JSON of the answer, which must have one of these statuses."""
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = f"{method} {path} {(sent or b'').decode()[:500]}".strip()
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=20)) as connection:
                connection.request(method, quote(path), sent, {"Content-Type": "application/json"})
                response = connection.getresponse()
                text = response.read().decode()
        except (OSError, HTTPException) as error:
            raise Broken(f"{request} got no answer: {error!r}") from None
        answered = f"{request} answered {response.status} {text[:300]}"
        require(response.status in statuses, f"{answered}, not {statuses[0]}")
        require(PASSWORD not in text, f"{answered}, which shows a password")
        if response.status == 204:
            return None
        require("json" in response.getheader("Content-Type", ""), f"{answered}, not marked as JSON")
        try:
            return json.loads(text)
        except ValueError:
            raise Broken(f"{answered}, which is not JSON") from None


class Resource:
    def __init__(self, service: RunningService, spec: Any, earlier: dict[str, Resource]) -> None:
        self.expect = service.expect
        self.route: str = spec["route"]
        self.fields = [field for field in spec["fields"] if field["type"] not in STAMPS]
        self.stamps = [field["name"] for field in spec["fields"] if field["type"] in STAMPS]
        self.secrets = [field["name"] for field in self.fields if field["type"] == "password"]
        self.earlier = earlier
        self.numbers = itertools.count(1)
        self.used_ids: list[int] = []

    def sample(self, passwords: bool = False) -> dict[str, Any]:
        """Fresh valid values. Hashing is slow, so optional passwords are sent only on request."""
        n = next(self.numbers)
        values = {
            "text": f'Zoë\'s "{n}"; --',
            "integer": 1900 + n,
            "number": n + 0.25,
            "boolean": n % 2 == 1,
            "email": f"user{n}@example.com",
            "password": PASSWORD,
            "date": f"{2000 + n}-01-31",
            "datetime": f"{2000 + n}-01-31T09:30:00Z",
            "list": [f"item {n}", "é"],
        }
        return {
            field["name"]: self.link(field) if field["refers_to"] else values[field["type"]]
            for field in self.fields
            if passwords or field["required"] or field["type"] != "password"
        }

    def link(self, field: Any) -> int | None:
        parent = self.earlier.get(field["refers_to"])
        if parent is None:
            return None
        return int(parent.create()["id"]) if field["unique"] else parent.used_ids[0]

    def url(self, record: Any) -> str:
        return f"{self.route}/{record['id']}"

    def listing(self) -> Any:
        return self.expect((200,), "GET", self.route)

    def holds(self, record: Any, values: dict[str, Any]) -> None:
        require(isinstance(record, dict), f"{self.route} gave {record!r} for a record")
        for name, value in values.items():
            if name in self.secrets:
                require(name not in record, f"{self.route} returns the field {name}")
            else:
                same = json.dumps(record.get(name)) == json.dumps(value)
                require(same, f"{self.route} has {name}={record.get(name)!r}, not {value!r}")
        require(all(map(record.get, self.stamps)), f"{self.route} does not set {self.stamps}")

    def create(self, values: dict[str, Any] | None = None) -> Any:
        values = self.sample() if values is None else values
        record = self.expect((201,), "POST", self.route, values)
        self.holds(record, values)
        fresh = record.get("id") not in (None, *self.used_ids)
        require(fresh, f"{self.route} gave the id {record.get('id')}, which is not a new one")
        self.used_ids.append(record["id"])
        return record

    def check_crud(self) -> None:
        require(self.listing() == [], f"{self.route} should start as an empty list")
        first, second = self.create(self.sample(passwords=True)), self.create()
        require(self.listing() == [first, second], f"{self.route} does not list what was created")
        for record in (first, second):
            read = self.expect((200,), "GET", self.url(record))
            require(read == record, f"{self.url(record)} is {read}, not {record}")

        values = self.sample()
        self.holds(self.expect((200,), "PUT", self.url(second), values), values)
        self.holds(self.expect((200,), "GET", self.url(second)), values)
        for name, value in self.sample().items():
            values[name] = value
            self.holds(self.expect((200,), "PATCH", self.url(second), {name: value}), values)
        self.holds(self.expect((200,), "GET", self.url(second)), values)

        required = {field["name"] for field in self.fields if field["required"]}
        third = self.create({k: v for k, v in self.sample().items() if k in required})
        self.expect((204,), "DELETE", self.url(third))
        for url in (self.url(third), f"{self.route}/nonsense", f"{self.route}/{10**30}"):
            for method in ("GET", "DELETE"):
                self.expect((404,), method, url)
        self.expect((404,), "PUT", self.url(third), self.sample())
        left = self.listing()
        untouched = len(left) == 2 and left[0] == first
        require(untouched, f"changing one record of {self.route} changed others: {left}")

    def check_bad_input(self) -> None:
        before = self.listing()
        first, url, good = before[0], self.url(before[1]), self.sample()
        for method, path in (("POST", self.route), ("PUT", url), ("PATCH", url)):
            base = {} if method == "PATCH" else good
            bodies: list[Any] = [b"{not json", b"[" * 20000, b"", [], {**base, "no such field": 1}]
            for field in self.fields:
                name = field["name"]
                wrong = [{"an": "object"}, *WRONG[field["type"]]]
                if field["required"]:
                    wrong.append(None)
                bodies += [{**base, name: value} for value in wrong]
                if field["required"] and base and (method == "POST" or name not in self.secrets):
                    bodies.append({key: value for key, value in good.items() if key != name})
                if field["unique"] and first[name] is not None:
                    self.expect((409,), method, path, {**base, name: first[name]})
            for body in bodies:
                self.expect((422, 400), method, path, body)
        self.expect((405,), "DELETE", self.route)
        for field in self.fields:
            if parent := self.earlier.get(field["refers_to"]):
                self.expect((409,), "DELETE", f"{parent.route}/{first[field['name']]}")
        require(self.listing() == before, f"a refused request changed {self.route}")


def check(service: RunningService, specs: list[Any]) -> None:
    service.start()
    resources: dict[str, Resource] = {}
    for spec in specs:
        resource = resources[spec["plural"]] = Resource(service, spec, dict(resources))
        resource.check_crud()
        resource.check_bad_input()
        print(f"ok: {resource.route} creates, lists, reads, updates, deletes and refuses bad input")

    before = [resource.listing() for resource in resources.values()]
    service.kill()
    stored = b"".join(path.read_bytes() for path in service.log.parent.iterdir() if path.is_file())
    require(PASSWORD.encode() not in stored, "a password is stored or logged as it was sent")
    require(b"SQLite format 3" in stored, "there is no SQLite database at $DATABASE_PATH")
    service.start()
    after = [resource.listing() for resource in resources.values()]
    require(after == before, f"the data did not survive a restart: {before} became {after}")
    for resource in resources.values():
        resource.create()
    print("ok: the data survives being killed and restarted")


def main() -> int:
    specs = json.loads(Path(__file__).with_name("resources.json").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        service = RunningService(Path(sys.argv[1]), Path(scratch))
        try:
            check(service, specs)
        except Broken as complaint:
            if service.log.exists():
                print(*service.log.read_text(errors="replace").splitlines()[-25:], sep="\n")
            print(f"FAILED: {complaint}")
            return 1
        finally:
            service.kill()
    return 0


if __name__ == "__main__":
    sys.exit(main())
