import json
import sys
from pathlib import Path

import pytest

from tests.runs.helpers import is_running


class Odd:
    """Defines the server of odd_server.py, and watches its processes."""

    def __init__(self, folder):
        self.folder, self.marker = folder, folder / "odd/starts"
        self.marks = self.marker.parent
        self.marks.mkdir()

    def entry(self, *flags, **env):
        script = Path(__file__).with_name("odd_server.py")
        args = ["-S", str(script), str(self.marker), *flags]
        return {"command": sys.executable, "args": args, "env": env, "writable": [str(self.marks)]}

    def file(self, *flags, at=None, **env):
        file = at or self.folder / "servers.json"
        file.write_text(json.dumps({"mcpServers": {"odd": self.entry(*flags, **env)}}))
        return file

    @property
    def starts(self):
        return len(self.marker.read_text().splitlines()) if self.marker.exists() else 0

    @property
    def is_running(self):
        return is_running(str(self.marker))


@pytest.fixture
def odd(tmp_path):
    server = Odd(tmp_path)
    yield server
    assert not server.is_running
