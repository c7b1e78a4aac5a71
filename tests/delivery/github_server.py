"""Fakes GitHub on loopback for the real gh, with bare repositories behind it.

gh speaks plain HTTP to `github.localhost`. As its proxy, this server gets all that it ever sends.
"""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.loopback import Served
from tests.workspace.folders import git

HOST, TOKEN, USER = "github.localhost", "loopback-github-token", "dev"


class GitHub(Served):
    def __init__(self, folder):
        self.folder, self.repositories, self.pulls = folder, {}, []
        self.elsewhere, self.is_down = [], False
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self

    def environment(self):
        proxy = f"http://127.0.0.1:{self._http.server_port}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}
        return {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "GH_HOST": HOST,
            "GH_TOKEN": TOKEN,
            "GH_CONFIG_DIR": str(self.folder / "gh"),
        }

    def add(self, name, clone, remote="origin", *, may=("pull", "push"), fork=False):
        """Makes a repository from the clone's branches, and a remote of the clone."""
        bare = self.folder / f"{name}.git"
        git(clone, "clone", "-q", "--bare", ".", bare)
        git(clone, "config", f"url.{self.folder}/.insteadOf", f"http://{HOST}/")
        git(clone, "remote", "add", "-f", remote, f"http://{HOST}/{name}.git")
        self.repositories[name] = {
            "id": len(self.repositories) + 1,
            "full_name": name,
            "owner": {"login": name.partition("/")[0]},
            "default_branch": "main",
            "fork": fork,
            "permissions": {right: right in may for right in ("pull", "push", "admin")},
        }
        return bare

    def answer(self, method, target, token, fields):
        url = urlsplit(target)
        if url.hostname != f"api.{HOST}":
            self.elsewhere.append(target)
            return 403, {"message": "Only GitHub is faked here"}
        if token != f"token {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if url.path in ("/", "/graphql"):
            return 200, {"data": {"viewer": {"login": USER}}}
        route = re.fullmatch(r"/repos/([^/]+/[^/]+)(/pulls)?(?:/(\d+))?", url.path)
        if not route or route[1] not in self.repositories:
            return 404, {"message": "Not Found"}
        if not route[2]:
            return 200, self.repositories[route[1]]
        if method == "GET":
            head = parse_qs(url.query)["head"][0]
            return 200, [p for p in self.pulls if (p["repository"], p["head"]) == (route[1], head)]
        if self.is_down:
            return 502, {"message": "Server Error"}
        if len(fields["body"]) > 65_536:
            return _invalid("body is too long (maximum is 65536 characters)")
        if method == "PATCH":
            self.pulls[int(route[3]) - 1].update(fields)
            return 200, self.pulls[int(route[3]) - 1]
        return self._open(route[1], fields)

    def _open(self, name, fields):
        owner, _, branch = fields["head"].partition(":")
        source = f"{owner}/{name.partition('/')[2]}"
        for repository, wanted in ((source, branch), (name, fields["base"])):
            if not git(self.folder / f"{repository}.git", "branch", "--list", wanted):
                return _invalid(f"{repository} has no branch {wanted}")
        if any((p["head"], p["state"]) == (fields["head"], "open") for p in self.pulls):
            return _invalid(f"A pull request already exists for {fields['head']}.")
        number = len(self.pulls) + 1
        known = {"repository": name, "number": number, "state": "open", "merged_at": None}
        self.pulls.append(fields | known | {"html_url": f"http://{HOST}/{name}/pull/{number}"})
        return 201, self.pulls[-1]


def _invalid(message):
    return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        status, answer = self.server.fake.answer(
            self.command, self.path, self.headers["Authorization"], json.loads(self._body() or "{}")
        )
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PATCH = do_CONNECT = serve
