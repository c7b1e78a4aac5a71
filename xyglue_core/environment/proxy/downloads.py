"""Finds the separate host that an index sends downloads to, by reading one of its pages."""

import asyncio
import re
import ssl
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import httpx2

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.proxy.policy import Policy, Refused
from xyglue_core.environment.proxy.tokens import login_for
from xyglue_core.environment.proxy.transport import CheckedTransport
from xyglue_core.network_settings import NetworkSettings
from xyglue_core.project.indexes import PackageIndex
from xyglue_core.text import decode

_SECONDS = 8.0
_MOST_BYTES = 1024 * 1024
_MOST_REDIRECTS = 4
_FILE = {
    "python": re.compile(r"""["']([^"'\s<>]+\.(?:whl|tar\.gz|zip))(?:[?#][^"'\s]*)?["']"""),
    "node": re.compile(r'"tarball"\s*:\s*"([^"]+)"'),
    "rust": re.compile(r'"dl"\s*:\s*"([^"]+)"'),
}
_ACCEPT = {"python": "text/html", "node": "application/vnd.npm.install-v1+json, */*"}
_CERTIFICATES = re.compile(r"(?i).*(_CERT|CERT_FILE|CA_BUNDLE|CA_CERTS|CAFILE|CAINFO)")
_CERTIFICATE_LINE = re.compile(r"(?m)^[ \t]*(?:cert|cafile)[ \t]*=[ \t]*(.*\S)")
_found: dict[str, set[Host]] = {}


async def download_hosts(
    index: PackageIndex, names: Sequence[str], policy: Policy, settings: NetworkSettings
) -> set[Host]:
    """`names` are packages that it may have. No request goes to any host but the index's own."""
    host = Host.of_url(index.url)
    if index.ecosystem not in _FILE or host is None:
        return set()
    base = index.url.rstrip("/")
    pages = {
        "python": [f"{base}/{re.sub(r'[-_.]+', '-', name).lower()}/" for name in names],
        "node": [f"{base}/{name.replace('/', '%2f')}" for name in names],
        "rust": [f"{base}/config.json"],
    }[index.ecosystem]
    if index.url.endswith((".html", ".htm")):
        pages = [index.url]
    if unread := [page for page in pages if page not in _found]:
        with suppress(httpx2.InvalidURL, ImportError, OSError, ValueError):
            certificates = await asyncio.to_thread(_trusted, settings)
            client = httpx2.AsyncClient(
                headers={
                    "Accept": _ACCEPT.get(index.ecosystem, "*/*"),
                    **login_for(index, settings),
                },
                auth=_login(httpx2.URL(index.url)),
                transport=CheckedTransport(policy, certificates, settings.proxies),
            )
            async with client, asyncio.timeout(_SECONDS):
                await asyncio.gather(*(_read(client, index, page) for page in unread))
    return {host for page in pages for host in _found.get(page, ())}


def _login(url: httpx2.URL) -> tuple[str, str] | None:
    return (url.username, url.password) if url.userinfo else None


async def _read(client: httpx2.AsyncClient, index: PackageIndex, page: str) -> None:
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, Refused, ValueError):
        place, text = await _get(client, page, _MOST_BYTES)
        links = _FILE[index.ecosystem].findall(text.replace("\\/", "/"))
        places = [place, *(urljoin(place, link) for link in links)]
        # A file on the index itself may be only a redirect to where it is kept.
        if links and index.ecosystem != "rust" and Host.of_url(places[-1]) == Host.of_url(page):
            places.append((await _get(client, places[-1], 0))[0])
        # A package that is missing now may be published later.
        if (hosts := set(filter(None, map(Host.of_url, places))) - {Host.of_url(page)}) or links:
            _found[page] = hosts


async def _get(client: httpx2.AsyncClient, url: str, most: int) -> tuple[str, str]:
    """Where it ends, and the start of the text there if that is on the same host."""
    host, body = Host.of_url(url), b""
    for _ in range(_MOST_REDIRECTS):
        async with client.stream("GET", url) as response:
            if not response.has_redirect_location:
                if response.is_success and most:
                    async for chunk in response.aiter_bytes():
                        if len(body := body + chunk) > most:
                            break
                break
            url = urljoin(url, response.headers["Location"])
        if Host.of_url(url) != host:
            break
    return url, decode(body)


def _trusted(settings: NetworkSettings) -> ssl.SSLContext:
    """The certificates that any of the tools would accept."""
    files = {value for name, value in settings.variables.items() if _CERTIFICATES.fullmatch(name)}
    for text in settings.config_files.values():
        files.update(_CERTIFICATE_LINE.findall(text))
    context = ssl.create_default_context()
    for file in files:
        with suppress(OSError):
            context.load_verify_locations(Path(file))
    return context
