"""`xyglue serve`: the dashboard, the API and the worker, in one process."""

import logging
import warnings

from django.conf import settings
from django.core.exceptions import RequestAborted

from xyglue_core.errors import InputError
from xyglue_core.server_config import ServerConfig
from xyglue_site.ports import try_the_port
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
    try_the_port(config, port)
    _report_only_faults()

    # Django has to be set up before anything that defines a table is imported.
    from runs.worker import resume_server_runs, stop_worker

    # Before the web stack is imported, which unfinished runs should not have to wait for.
    resume_server_runs(take_runs=take_runs)
    try:
        from xyglue_site.listening import listen

        listen(config, port, open_browser)
    finally:
        stop_worker()


def _report_only_faults() -> None:
    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(name)s: %(message)s")
    # Django leaves this unretrieved when a request is cut off as the server stops.
    logging.getLogger("asyncio").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], RequestAborted))
    )
    # WhiteNoise hands Django a plain file, which is right for files this small.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
