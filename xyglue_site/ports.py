"""Says why the server cannot listen where it was asked to."""

import errno
import os
import socket

from xyglue_core.errors import SetupError
from xyglue_core.server_config import ServerConfig


def try_the_port(config: ServerConfig, port: int) -> None:
    """A server that cannot listen should not first take up runs, only to drop them."""
    family = socket.AF_INET6 if ":" in config.address else socket.AF_INET
    try:
        socket.create_server((config.address, port), family=family).close()
    except OSError as error:
        raise cannot_listen(config, port, error) from None


def cannot_listen(config: ServerConfig, port: int, error: OSError) -> SetupError:
    if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
        return SetupError(f"{config.address}, the `address` under [server], is not this machine's.")
    taken = error.errno == errno.EADDRINUSE
    reason = "is already in use" if taken else f"cannot be used ({os.strerror(error.errno or 0)})"
    return SetupError(f"Port {port} {reason}. Choose another with --port; 0 picks a free one.")
