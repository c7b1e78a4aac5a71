"""Runs first inside the sandbox: opens ports there, hands them to XYGLUE, and becomes the command.

XYGLUE then accepts on them from outside, so nothing inside relays the traffic.
Usage: listen.py SOCKET ADDRESS:PORT,... COMMAND...
"""

# The modules that wrap these would double the time that this takes.
import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys


def main() -> None:
    door, places, *command = sys.argv[1:]
    folder, _, name = door.rpartition("/")
    outside = _socket.socket(_socket.AF_UNIX)
    # The path of a Unix socket must be short.
    outside.connect(f"/proc/self/fd/{posix.open(folder, posix.O_RDONLY)}/{name}")
    for number, place in enumerate(places.split(",")):
        address, _, port = place.rpartition(":")
        try:
            listener = _socket.socket(_socket.AF_INET6 if ":" in address else _socket.AF_INET)
            listener.bind((address, int(port)))
        except OSError:
            # Not every machine has IPv6.
            if ":" in address:
                continue
            raise
        listener.listen(1024)
        handle = listener.fileno().to_bytes(4, sys.byteorder)
        outside.sendmsg([number.to_bytes(2)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, handle)])
    # Python ignores these, and the command would inherit that.
    for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored, _signal.SIG_DFL)
    posix.execv(command[0], command)


if __name__ == "__main__":
    main()
