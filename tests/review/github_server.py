"""A loopback server that fakes one pull request or issue, after GitHub's REST documents."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

from tests.loopback import Served

TOKEN = "loopback-github-token"
REPOSITORY, NUMBER = "acme/shop", 7
BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "someone", "type": "User"}
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}, {}

_COMMENTS = f"/repos/{REPOSITORY}/issues/{NUMBER}/comments"


class GitHub(Served):
    """`faults` maps a method to the answers that its next requests get instead."""

    def __init__(self):
        self.head, self.user = "", BOT
        self.comments, self.requests, self.faults = {}, [], {}
        self.issue = {"title": "A title", "body": None, "user": PERSON}
        self.is_public, self.tokens = False, []
        self._ids = count(1)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def add(self, body, user):
        number = next(self._ids)
        self.comments[number] = {"id": number, "body": body, "user": user}
        return self.comments[number]

    def bodies(self, user=BOT):
        return [comment["body"] for comment in self.comments.values() if comment["user"] == user]

    def answer(self, method, target, headers, body):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        self.requests.append((method, path))
        self.tokens.append(token := headers["Authorization"])
        if token != f"Bearer {TOKEN}" and (token or not self.is_public):
            return 401, {"message": "Bad credentials"}, {}
        if self.faults.get(method):
            fault = self.faults[method].pop(0)
            return fault(body) if callable(fault) else fault
        if body is not None and len(body) > 65_536:
            error = {"field": "body", "message": "body is too long (maximum is 65536 characters)"}
            return 422, {"message": "Validation Failed", "errors": [error]}, {}
        one = re.fullmatch(rf"/repos/{REPOSITORY}/issues/comments/(\d+)", path)
        comment = one and self.comments.get(int(one[1]))
        if (method, path) == ("GET", "/user"):
            return FORBIDDEN if self.user == BOT else (200, self.user, {})
        if (method, path) == ("GET", f"/repos/{REPOSITORY}/pulls/{NUMBER}"):
            return 200, {"number": NUMBER, "head": {"sha": self.head}}, {}
        if (method, path) == ("GET", _COMMENTS.removesuffix("/comments")):
            return 200, self.issue, {}
        if (method, path) == ("GET", _COMMENTS):
            return self._page(min(int(query.get("per_page", [30])[0]), 100), query)
        if (method, path) == ("POST", _COMMENTS):
            return 201, self.add(body, self.user), {}
        if comment and method == "PATCH":
            comment["body"] = body
            return 200, comment, {}
        if comment and method == "DELETE":
            del self.comments[comment["id"]]
            return 204, None, {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, size, query):
        page, comments = int(query.get("page", [1])[0]), list(self.comments.values())
        onward = f'<{self.url}{_COMMENTS}?per_page={size}&page={page + 1}>; rel="next"'
        links = {"link": onward} if len(comments) > page * size else {}
        return 200, comments[(page - 1) * size : page * size], links


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(content)["body"] if content else None
        status, answer, headers = self.server.fake.answer(
            self.command, self.path, self.headers, body
        )
        content = b"" if answer is None else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"content-length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = serve
