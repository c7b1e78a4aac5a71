"""Serves HTTP and websockets. Importing it needs Django loaded, and installs daphne's reactor."""

import signal
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop

from xyglue_apps.automation.services import start_services, stop_services
from xyglue_core.server_config import ServerConfig
from xyglue_site.asgi import build_application
from xyglue_site.browser import open_link, opener
from xyglue_site.ports import cannot_listen
from xyglue_site.sign_in import sign_in_path


def listen(config: ServerConfig, port: int, open_browser: bool) -> None:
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
        raise cannot_listen(config, port, server.refusal)


def _announce(config: ServerConfig, port: int, open_browser: bool) -> None:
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
