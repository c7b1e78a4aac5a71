"""Sets up `fake_agent.py` as one of the user's own agents."""

import json
import os
import sys
from pathlib import Path

PROGRAM = Path(__file__).with_name("fake_agent.py")


class Fake:
    def __init__(self, name, folder):
        self.spec, self.folder = f"acp:{name}", folder
        folder.mkdir()
        (folder / "log").touch()
        self.table = {
            "command": [os.path.realpath(sys.executable), "-ISB", str(PROGRAM), str(folder)],
            "sign_in": [str(folder)],
        }
        self.set_script()

    def set_script(self, *prompts, **more):
        (self.folder / "script.json").write_text(json.dumps({"prompts": prompts, **more}))

    def logged(self, kind):
        lines = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [value for each, value in lines if each == kind]

    @property
    def prompts(self):
        return [params["prompt"][0]["text"] for params in self.logged("session/prompt")]

    @property
    def sessions(self):
        return [params["sessionId"] for params in self.logged("session/prompt")]


class Installation:
    """The `[acp]` tables of the tests' config.toml."""

    def __init__(self, folder):
        self.file = Path(os.environ["XYGLUE_HOME"], "config.toml")
        self._folder, self._tables = folder, {}

    def add(self, name, **settings):
        fake = Fake(name, self._folder / f"agent-{name}")
        fake.table["sign_in"] += settings.pop("sign_in", [])
        self.set(name, **fake.table | settings)
        return fake

    def set(self, name, **settings):
        self._tables[name] = self._tables.get(name, {}) | settings
        lines = []
        for each, table in self._tables.items():
            lines += [f"[acp.{each}]", *(f"{k} = {json.dumps(v)}" for k, v in table.items())]
        self.file.write_text("\n".join(lines))


def writes(text, name="out.txt"):
    return ["write", name, text]


def says(text):
    return ["say", text]


def runs(command, asks=True):
    return ["run", command, asks]
