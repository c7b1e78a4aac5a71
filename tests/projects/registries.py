"""A crate and a Go module on the fake index, and a project for each tool that needs one."""

import hashlib
import io
import json
import tarfile
import zipfile
from typing import NamedTuple

from tests.projects.files import make


class Use(NamedTuple):
    files: dict
    downloads: str
    offline: str


USES_TINYLIB = {
    "cargo": Use(
        {
            "Cargo.toml": "package = {name = 'a', version = '1.0.0', edition = '2021'}\n"
            "dependencies.tinylib = {version = '1', registry = 'own'}\n",
            "src/lib.rs": "#[test] fn t() { assert_eq!(tinylib::ONE, 1); }\n",
        },
        "cargo fetch",
        "cargo test",
    ),
    "go": Use(
        {
            "go.mod": "module example.com/a\n\ngo 1.19\n\nrequire example.com/tinylib v1.0.0\n",
            "a_test.go": 'package a\nimport _ "example.com/tinylib"\n',
        },
        "GOFLAGS=-modcacherw go mod tidy",
        "go test ./...",
    ),
    "pnpm": Use(
        {"package.json": {"dependencies": {"tinylib": "1"}}},
        "pnpm install && rm -r node_modules",
        "pnpm install --offline && node -e 'require(\"tinylib\")'",
    ),
}


def uses_tinylib(tool, project, home, index):
    make(home, {".cargo/config.toml": f"registries.own.index = 'sparse+{index.url}/crates/'\n"})
    return make(project, USES_TINYLIB[tool].files)


def publish_crate(index):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for file, text in {
            "Cargo.toml": "package = {name = 'tinylib', version = '1.0.0'}",
            "src/lib.rs": "pub const ONE: u8 = 1;",
        }.items():
            entry = tarfile.TarInfo(f"tinylib-1.0.0/{file}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(packed.getvalue()).hexdigest()
    version = {"name": "tinylib", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    index.pages |= {
        "/crates/config.json": json.dumps({"dl": f"{index.url}/crates"}).encode(),
        "/crates/ti/ny/tinylib": json.dumps(version).encode(),
        "/crates/tinylib/1.0.0/download": packed.getvalue(),
    }


def publish_module(index):
    packed, manifest = io.BytesIO(), "module example.com/tinylib\n"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("example.com/tinylib@v1.0.0/go.mod", manifest)
        archive.writestr("example.com/tinylib@v1.0.0/a.go", "package tinylib\n")
    pages = {"info": b'{"Version": "v1.0.0"}', "mod": manifest.encode(), "zip": packed.getvalue()}
    index.pages |= {f"/example.com/tinylib/@v/v1.0.0.{kind}": page for kind, page in pages.items()}
