"""Which hosts are package indexes. They are learned when needed, and none is written here."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from xyglue_core.environment.hosts import Host, is_public
from xyglue_core.environment.proxy import tokens
from xyglue_core.environment.proxy.defaults import QUESTIONS, Ask, default_indexes, installed
from xyglue_core.environment.proxy.dialling import proxy_for
from xyglue_core.environment.proxy.policy import Policy, Refused, Scope
from xyglue_core.network_settings import NetworkSettings
from xyglue_core.project import indexes as of_project
from xyglue_core.project.folder import Folder
from xyglue_core.project.indexes import Ecosystem, PackageIndex

_TOOLS: dict[Ecosystem, str] = {
    "python": r"pip[\dx.]*|python[\d.]*|uvx?|poetry|pdm|pipenv|tox|nox|hatch",
    "node": r"p?np[mx]|yarn|corepack|bunx?",
    "rust": "cargo",
    "go": "go",
    "ruby": "gem|bundler?",
    "java": "mvnw?|gradlew?",
}
_INDEX_VARIABLE = re.compile(r"(?i).*(INDEX(_URL)?|FIND_LINKS|REGISTRY(_SERVER)?|GOPROXY|GOSUMDB)")
_URL = re.compile(r"https?://[^\s,|]+", re.IGNORECASE)
_INSTALLING = re.compile(r"\b(?:install|add|download|i|view|uvx|npx|dlx)[ \t]([^;&|\n]*)")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[A-Za-z0-9][\w.-]*", re.ASCII)
_PRIVATE_SCOPE = re.compile(r"""(?:^|[\s"'])@(?!types/)[\w.-]+/""")
# Any mirror of the public index has these.
_EVERYWHERE = {"python": "pip", "node": "npm"}
_MOST_NAMES = 6


class KnownIndexes:
    """For one command. Hosts come from `start`, the capture, and never from `folder`, the copy.

    The copy and the command only say which tools are in use, and which packages to look up.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        command: str,
        folder: Path,
        start: Path | None,
        ask: Ask,
        *,
        may_connect: bool,
    ) -> None:
        self._settings, self._command = settings.with_the_systems, command
        self._folder, self._start = Folder(folder), start
        self._ask, self._may_connect = ask, may_connect
        self.in_use = of_project.ecosystems_of(self._folder) | {
            ecosystem
            for ecosystem, tools in _TOOLS.items()
            if re.search(rf"(?<![\w.-])({tools})(?![\w.-])", command)
        }
        found = [*self._of_user(), *(of_project.configured_indexes(Folder(start)) if start else ())]
        self._configured = list(dict.fromkeys(found))
        self._known: dict[Host, Scope] = {}
        self._learn((index.url for index in self._configured), "private")
        self._defaults: list[PackageIndex] = []
        self._learning = asyncio.Lock()
        self._lessons: AsyncIterator[None] | None = None

    async def scope_of(self, target: Host, policy: Policy) -> Scope | None:
        """Learns no more than it takes to find the host, since each step costs time."""
        if target.is_loopback:
            return next((s for host, s in self._known.items() if host.covers(target)), None)
        if self._known.get(target) != "private":
            async with self._learning:
                self._lessons = self._lessons or self._learn_in_turn(policy)
                with suppress(StopAsyncIteration):
                    while target not in self._known:
                        await anext(self._lessons)
        return self._known.get(target)

    async def on_loopback(self, policy: Policy) -> list[Host]:
        """These must be known before the command starts, which connects to them with no proxy."""
        local = [i for i in self._configured if (h := Host.of_url(i.url)) and h.is_loopback]
        await self._learn_downloads(local, policy)
        return [host for host in self._known if host.is_loopback]

    async def needs(self) -> tokens.Needs:
        registries = [index for index in self._configured if index.ecosystem == "node"]
        hosts = _hosts(index.url for index in registries)
        if "node" in self.in_use and tokens.npm_hosts_with_a_login(self._settings):
            defaults = set()
            for question, program in installed([q for q in QUESTIONS if q.ecosystem == "node"]):
                found = await default_indexes(question, program, self._ask)
                defaults |= _hosts(index.url for index in found)
            # A token for the public registry can usually publish, and only a scope can be private.
            names = " ".join([self._command, *of_project.dependency_names(self._folder, "node")])
            hosts = hosts | defaults if _PRIVATE_SCOPE.search(names) else hosts - defaults
        return tokens.Needs(self.in_use, hosts)

    def _of_user(self) -> Iterator[PackageIndex]:
        for name, value in self._settings.variables.items():
            ecosystem = tokens.ecosystem_of_variable(name)
            if ecosystem and _INDEX_VARIABLE.fullmatch(name):
                if name == "GOSUMDB" and "://" not in value and "." in value:
                    value = f"https://{value.partition('+')[0]}"
                yield from (PackageIndex(ecosystem, url) for url in _URL.findall(value))
        for file, text in self._settings.config_files.items():
            yield from of_project.indexes_in(text, tokens.ecosystem_of_file(file, self._settings))

    async def _learn_in_turn(self, policy: Policy) -> AsyncIterator[None]:
        in_use = [q for q in QUESTIONS if q.ecosystem in self.in_use]
        # Java takes seconds to answer.
        others = [q for q in QUESTIONS if q not in in_use and q.ecosystem != "java"]
        for question, program in installed([*in_use, *others]):
            if self._may_connect or not question.connects:
                found = await default_indexes(question, program, self._ask)
                self._defaults += found
                self._learn((index.url for index in found), "private")
                yield
        if self._start:
            self._learn(await asyncio.to_thread(of_project.locked_urls, self._start), "public")
            yield
        await self._learn_downloads([*self._configured, *self._defaults], policy)
        yield

    async def _learn_downloads(self, indexes: list[PackageIndex], policy: Policy) -> None:
        async def learn(index: PackageIndex) -> None:
            from xyglue_core.environment.proxy.downloads import download_hosts

            if (host := Host.of_url(index.url)) is None:
                return
            with suppress(Refused, OSError):
                proxy = proxy_for(host, index.url.partition(":")[0], self._settings.proxies)
                its_own = Policy(policy.named, [*policy.allowed, *_if_nameable(host)])
                addresses = await its_own.addresses(host, by_proxy=proxy is not None)
                hosts = await download_hosts(index, self._names(index), its_own, self._settings)
                # An index on the internet has no business sending anyone to a private address.
                is_private = host.is_local or not all(map(is_public, addresses))
                for found in hosts:
                    if is_private and (host.is_loopback or not found.is_loopback):
                        self._known[found] = "private"
                    elif not found.is_loopback:
                        self._known.setdefault(found, "public")

        await asyncio.gather(*map(learn, filter(self._is_worth_reading, dict.fromkeys(indexes))))

    def _is_worth_reading(self, index: PackageIndex) -> bool:
        """npm's own registry keeps its files itself, and pip has said where its index does."""
        defaults = _hosts(i.url for i in self._defaults if i.ecosystem == index.ecosystem)
        is_told = index.ecosystem == "node" or (index.ecosystem == "python" and len(defaults) > 1)
        is_default = Host.of_url(index.url) in defaults
        return index.ecosystem in self.in_use and not (is_default and is_told)

    def _names(self, index: PackageIndex) -> list[str]:
        """Only what the tool itself would ask this index for, so that no private name leaks."""
        everywhere = _EVERYWHERE.get(index.ecosystem, "")
        if index not in self._configured:
            return [everywhere]
        names = [
            *self._named_in_command,
            *of_project.dependency_names(self._folder, index.ecosystem),
        ]
        usable = [name for name in dict.fromkeys(names) if _PACKAGE.fullmatch(name)]
        if index.ecosystem != "node":
            return [*[name for name in usable if "/" not in name][:_MOST_NAMES], everywhere]
        scopes = {other.scope: other.scope for other in self._configured}
        usable = [name for name in usable if scopes.get(name.partition("/")[0], "") == index.scope]
        # A private registry has a scope's packages, if any.
        usable.sort(key=lambda name: not _PRIVATE_SCOPE.match(name))
        return [*usable[:_MOST_NAMES], everywhere] if usable else []

    @cached_property
    def _named_in_command(self) -> list[str]:
        words = " ".join(_INSTALLING.findall(self._command)).split()
        return [found[0] for word in words if (found := _PACKAGE.match(word.lstrip("\"'")))]

    def _learn(self, urls: Iterable[str], scope: Scope) -> None:
        for host in _hosts(urls):
            if scope == "private":
                self._known[host] = scope
            elif not host.is_loopback:
                self._known.setdefault(host, scope)


def _hosts(urls: Iterable[str]) -> set[Host]:
    return set(filter(None, map(Host.of_url, urls)))


def _if_nameable(index: Host) -> list[Host]:
    """A link-local address is reached only where the user named it, never as an index."""
    return [] if (address := index.address) and address.is_link_local else [index]
