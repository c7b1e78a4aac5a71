"""`xyglue serve`: the dashboard, the API and the worker, in one process."""

import errno
import logging
import os
import signal
import socket
import warnings
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestAborted

from xyglue_core.errors import InputError, SetupError
from xyglue_core.server_config import ServerConfig
from xyglue_site.browser import open_link, opener
from xyglue_site.startup import load_django, open_database
from xyglue_site.tokens import api_token, secret_key


def serve(port: int = 8000, open_browser: bool = True, take_runs: bool = True) -> None:
    """Serve until Ctrl-C or SIGTERM, which leave runs resumable. Port 0 picks a free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"The port should be between 0 and 65535, not {port}.")
    load_django("web")
    config: ServerConfig = settings.XYGLUE_SERVER
    open_database()
    # A secret that cannot be read should stop the start, not every request.
    secret_key()
    api_token()
    _try_the_port(config, port)
    _report_only_faults()

    from runs.worker import resume_server_runs, stop_worker

    # Before the web stack is imported, which unfinished runs should not have to wait for.
    resume_server_runs(take_runs=take_runs)
    try:
        _listen(config, port, open_browser)
    finally:
        stop_worker()


def _try_the_port(config: ServerConfig, port: int) -> None:
    """A server that cannot listen should not first take up runs, only to drop them."""
    family = socket.AF_INET6 if ":" in config.address else socket.AF_INET
    try:
        socket.create_server((config.address, port), family=family).close()
    except OSError as error:
        raise _cannot_listen(config, port, error) from None


def _cannot_listen(config: ServerConfig, port: int, error: OSError) -> SetupError:
    if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
        return SetupError(f"{config.address}, the `address` under [server], is not this machine's.")
    taken = error.errno == errno.EADDRINUSE
    reason = "is already in use" if taken else f"cannot be used ({os.strerror(error.errno or 0)})"
    return SetupError(f"Port {port} {reason}. Choose another with --port; 0 picks a free one.")


def _listen(config: ServerConfig, port: int, open_browser: bool) -> None:
    # These need Django loaded, and daphne installs its reactor on import.
    from daphne.endpoints import build_endpoint_description_strings
    from daphne.server import Server, twisted_loop

    from xyglue_apps.automation.services import start_services, stop_services
    from xyglue_site.asgi import build_application

    class LocalServer(Server):  # type: ignore[misc]
        refusal: OSError | None = None

        def listen_error(self, failure: Any) -> None:
            self.refusal = failure.value.socketError
            self.stop()

    def ready() -> None:
        start_services()
        _announce(config, server.listening_addresses[0][1], open_browser)

    server = LocalServer(
        build_application(),
        endpoints=build_endpoint_description_strings(config.address, port),
        signal_handlers=False,
        ready_callable=ready,
        # These bound what is sent too, and one message can hold the tails of many logs.
        websocket_max_message_size=0,
        websocket_max_frame_size=0,
    )
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
            twisted_loop.add_signal_handler(stop, server.stop)
    try:
        server.run()
    finally:
        stop_services()
    if server.refusal:
        raise _cannot_listen(config, port, server.refusal)


def _announce(config: ServerConfig, port: int, open_browser: bool) -> None:
    from xyglue_site.sign_in import sign_in_path

    origin = config.origin or f"http://{config.local_name}:{port}"
    if config.origin:
        # A service's output and a proxy's log are kept, so the link in them works only once.
        opening = (
            f"XYGLUE is listening on {config.address}, port {port}, for the proxy at {origin}.\n"
            f"This link signs the owner in, once:\n\n  {origin}{sign_in_path(once=True)}\n\n"
        )
        if config.folders is None:
            opening += "Runs may use any folder. `folders` under [server] restricts that.\n"
    else:
        opening = f"XYGLUE is running. This link signs you in:\n\n  {origin}{sign_in_path()}\n\n"
    print(
        f"{opening}Ctrl-C stops the server. Unfinished runs go on when it starts again.",
        flush=True,
    )
    if open_browser and not config.origin and (program := opener()):
        # Other users of the machine can read a command line, so this link works once.
        open_link(program, origin + sign_in_path(once=True))


def _report_only_faults() -> None:
    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(name)s: %(message)s")
    # Django leaves this unretrieved when a request is cut off as the server stops.
    logging.getLogger("asyncio").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], RequestAborted))
    )
    # WhiteNoise hands Django a plain file, which is right for files this small.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
