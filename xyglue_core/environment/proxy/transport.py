"""Holds the requests that XYGLUE itself makes for a step to the step's policy."""

import ssl
from collections.abc import Mapping
from urllib.request import getproxies

import httpx2

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.proxy.dialling import proxy_for
from xyglue_core.environment.proxy.policy import Policy


class CheckedTransport(httpx2.AsyncBaseTransport):
    """Raises Refused. It connects to an address that was checked, and looks nothing up again."""

    def __init__(
        self,
        policy: Policy,
        certificates: ssl.SSLContext | None = None,
        proxies: Mapping[str, str] | None = None,
    ) -> None:
        self._policy = policy
        self._certificates = certificates or httpx2.create_ssl_context()
        self._proxies = proxies or {f"{scheme}_proxy": url for scheme, url in getproxies().items()}
        self._opened: list[httpx2.AsyncHTTPTransport] = []

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (host := Host.of_url(str(request.url))) is None:
            raise httpx2.InvalidURL(f"{request.url.host!r:.80} is not a host")
        try:
            proxy = proxy_for(host, request.url.scheme, self._proxies)
            addresses = await self._policy.addresses(host, by_proxy=proxy is not None)
        except OSError as error:
            raise httpx2.ConnectError(str(error)) from None
        # A new one each time: a connection to an address is good for only one host's certificate.
        transport = httpx2.AsyncHTTPTransport(
            verify=self._certificates, proxy=proxy.geturl() if proxy else None
        )
        self._opened.append(transport)
        if proxy:
            return await transport.handle_async_request(request)
        failure = httpx2.ConnectError(f"{host.name} has no address")
        for address in addresses:
            pinned = httpx2.Request(
                request.method,
                request.url.copy_with(host=str(address)),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host.name},
            )
            try:
                return await transport.handle_async_request(pinned)
            except httpx2.ConnectError as error:
                failure = error
        raise failure

    async def aclose(self) -> None:
        for transport in self._opened:
            await transport.aclose()
