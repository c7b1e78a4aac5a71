"""Runs inside the sandbox as an MCP server, and passes each byte to and from XYGLUE's own.

Usage: relay.py SOCKET
"""

import os
import socket
import sys
import threading


def main() -> None:
    folder, name = os.path.split(sys.argv[1])
    outside = socket.socket(socket.AF_UNIX)
    # The path of a Unix socket must be short.
    os.chdir(folder)
    outside.connect(name)

    def send() -> None:
        while data := os.read(0, 65536):
            outside.sendall(data)
        outside.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while data := outside.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
