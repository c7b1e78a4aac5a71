"""Keeps playbooks' compiled templates in the data folder. Compiling is a tenth of a cold start."""

import sys
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket, FileSystemBytecodeCache

from xyglue_core.home import data_folder


class CompiledFiles(FileSystemBytecodeCache):
    """`maker` is the module that sets Jinja up: its settings are compiled in."""

    def __init__(self, kind: str, maker: str) -> None:
        super().__init__(
            str(data_folder() / "compiled"), f"{sys.implementation.cache_tag}-{kind}-%s"
        )
        self._setup = jinja2.__version__ + Path(maker).read_text("utf-8")

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._setup + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        # A damaged file can raise anything, and is only compiled again.
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
