"""Loopback stand-ins for an index, a download host and a user's proxy."""

import io
import json
import select
import socket
import ssl
import tarfile
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Site(BaseHTTPRequestHandler):
    """Serves `pages`: bytes, or the address to redirect to."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers))
        path = urlsplit(self.path).path
        page = sent or self.server.pages.get(path)
        self.send_response(404 if page is None else 302 if isinstance(page, str) else 200)
        body = page if isinstance(page, bytes) else b""
        if isinstance(page, str):
            self.send_header("Location", page)
        kind = "application/json" if body.startswith(b"{") else "text/html"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_HEAD = do_GET

    def log_message(self, *args):
        pass


class UsersProxy(Site):
    """Tunnels to the port asked for, on loopback whatever the name. Answers the rest itself."""

    def do_CONNECT(self):
        self.server.requests.append((self.path, self.headers))
        self.close_connection = True
        port = int(self.path.rpartition(":")[2])
        if port not in self.server.ports:
            return self.send_error(403)
        with socket.create_connection(("127.0.0.1", port)) as onward, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(self.connection, onward)
        return None


def relay(one, other):
    while data := (ready := select.select([one, other], [], [])[0][0]).recv(65536):
        (other if ready is one else one).sendall(data)


class _Quiet(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *args):
        pass


@contextmanager
def serving(pages=None, *, name="127.0.0.1", authority=None, handler=Site):
    with _Quiet(("127.0.0.1", 0), handler) as server:
        server.pages, server.requests, server.port = pages or {}, [], server.server_port
        server.host = f"{name}:{server.port}"
        server.url = f"{'https' if authority else 'http'}://{server.host}"
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(name).configure_cert(context)
            server.socket = context.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def publish_wheel(index, files, name="tinylib", padding=b""):
    wheel, info = io.BytesIO(), f"{name}-1.0.dist-info"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"{name}.py", "print('tiny')\n")
        archive.writestr(f"{name}.bin", padding)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    file = f"{name}-1.0-py3-none-any.whl"
    files.pages[f"/{file}"] = wheel.getvalue()
    link = f'<!DOCTYPE html><a href="{files.url}/{file}">{file}</a>'
    index.pages[f"/simple/{name}/"] = link.encode()


def publish_tarball(index, files, name="tinylib"):
    manifest, packed = {"name": name, "version": "1.0.0"}, io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for file, text in {
            "package.json": json.dumps(manifest),
            "index.js": "console.log('tiny')",
        }.items():
            entry = tarfile.TarInfo(f"package/{file}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    files.pages[f"/{name}-1.0.0.tgz"] = packed.getvalue()
    version = manifest | {"dist": {"tarball": f"{files.url}/{name}-1.0.0.tgz"}}
    page = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    index.pages[f"/{name}"] = json.dumps(page).encode()
