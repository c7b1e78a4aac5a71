"""One version of XYGLUE, installed so that no other can be imported in its place."""

import json
import os
import re
import subprocess
import sysconfig
import tomllib
import venv
from contextlib import contextmanager
from pathlib import Path

from tests.web.processes import Server, sign_in

PROGRAMS = Path(__file__).with_name("programs")

_ORIGINS = """
import importlib.util, sys
for name in sys.argv[1:]:
    print(importlib.util.find_spec(name).origin)
"""


class Installation:
    """A virtual environment with the code in `source`, and the libraries of the tests' own.

    Those are named in a .pth file, so their own .pth files are not read. That leaves out the
    editable XYGLUE, also in the processes that this one starts.
    """

    def __init__(self, source, folder):
        venv.create(folder, symlinks=True)
        self.source, self.bin = source, folder / "bin"
        libraries = dict.fromkeys(map(sysconfig.get_path, ("purelib", "platlib")))
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        (packages / "xyglue.pth").write_text("".join(f"{p}\n" for p in (source, *libraries)))

        project = tomllib.loads((source / "pyproject.toml").read_text())
        module, function = project["project"]["scripts"]["xyglue"].split(":")
        entry = f"from {module} import {function}; {function}()\n"
        (self.bin / "xyglue").write_text(f"#!{self.bin / 'python'}\n{entry}")
        (self.bin / "xyglue").chmod(0o755)

        names = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
        origins = self.at(folder / "unused").python("-P", "-c", _ORIGINS, *names).splitlines()
        assert origins == [str(source / name / "__init__.py") for name in names]

    def at(self, home, **variables):
        return User(self, home, variables)


class User:
    """Someone with an installation and a data folder, who has only its public faces."""

    def __init__(self, installation, home, variables):
        self.bin, self.home, self.variables = installation.bin, home, variables
        left_out = ("DJANGO_SETTINGS_MODULE", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        self.environment = {n: v for n, v in os.environ.items() if n not in left_out}
        self.environment |= {"XYGLUE_HOME": str(home), **variables}

    def run(self, *command, status=0, input="", cwd=None, **variables):
        done = subprocess.run(
            [str(word) for word in command],
            env=self.environment | variables,
            cwd=cwd or self.home.parent,
            input=input,
            text=True,
            capture_output=True,
        )
        assert done.returncode == status, f"{command}\n{done.stdout[-1500:]}\n{done.stderr[-3000:]}"
        return done.stdout if status == 0 else done.stdout + done.stderr

    def xyglue(self, *arguments, **options):
        return self.run(self.bin / "xyglue", *arguments, **options)

    def python(self, *arguments, **options):
        return self.run(self.bin / "python", *arguments, **options)

    def program(self, name, *arguments, **options):
        """Runs one of programs/, and gives the JSON that it prints."""
        printed = self.python("-P", PROGRAMS / f"{name}.py", *arguments, **options)
        return json.loads(printed) if printed.startswith(("{", "[")) else printed

    @contextmanager
    def serving(self):
        server = _Served(self).start()
        try:
            with server.client() as server.pages:
                sign_in(server.pages, server.link)
                yield server
        finally:
            server.stop()
        assert "Traceback" not in server.log.read_text(), server.log.read_text()


class _Served(Server):
    def __init__(self, user):
        super().__init__(user.home)
        self.environment, self._bin = user.environment, user.bin
        self.log = user.home.with_suffix(".log")

    def arguments(self):
        return [self._bin / "xyglue", "serve", "--port", str(self.port), "--no-browser"]

    def call(self, method, route, **body):
        response = self.api.request(method, f"/api/{route}", json=body or None)
        assert response.is_success, f"{method} {route}: {response.text}"
        return response.json() if response.content else None

    def submit(self, page, *, client=None, files=None, **fields):
        """Sends a page's form, with its hidden fields."""
        client = client or self.pages
        return client.post(page, data=_hidden_fields(client.get(page)) | fields, files=files)

    def export_library(self, admin_page):
        response = self.submit(f"{admin_page}export/", format=0, resource=0)
        assert "attachment" in response.headers.get("Content-Disposition", ""), response.text
        return response.text

    def import_library(self, admin_page, text):
        upload = {"import_file": ("library.yaml", text.encode())}
        preview = self.submit(f"{admin_page}import/", files=upload, format=0, resource=0)
        assert "import_file_name" in preview.text, re.sub(r"<[^>]*>|\s\s+", "", preview.text)
        done = self.pages.post(f"{admin_page}process_import/", data=_hidden_fields(preview))
        assert done.status_code == 302


def _hidden_fields(page):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def differences(old, new, place=""):
    """Where `new` lacks or has changed something of `old`. What it adds to a mapping is fine."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{place} {key}")
            else:
                yield f"{place} {key} is gone".strip()
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place} {index}")
    elif old != new:
        yield f"{place} was {old!r:.300}, and is {new!r:.300}".strip()
