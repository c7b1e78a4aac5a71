"""The programs that do the checking, as opposed to the product that they check."""

import posixpath
import re

TEST_RUNNERS = frozenset(
    """pytest py.test unittest doctest nose2 tox nox behave jest vitest mocha ava tap tape jasmine
    karma playwright cypress bats rspec phpunit ctest prove""".split()  # noqa: SIM905
)
LINTERS = frozenset(
    """ruff mypy pyright flake8 pylint black isort bandit coverage eslint prettier biome tsc
    shellcheck rubocop golangci-lint""".split()  # noqa: SIM905
)
TOOLCHAINS = frozenset(
    """python node npm npx pnpm yarn bun deno tsx ts-node c8 nyc uv poetry hatch pdm pipenv make
    gmake just cmake cargo rustc go gcc cc g++ clang java mvn gradle dotnet ruby bundle rake php
    composer perl bash curl jq git docker""".split()  # noqa: SIM905
)

LACKING = re.compile(
    r"command not found: (\S+)"
    r"|(?:^|: )([^\s:]+): (?:command )?not found"
    r"|(?:make(?:\[\d+\])?|env|sh|line \d+): ['‘]?([^\s:'’]+)['’]?: "
    r"(?:No such file or directory|Command not found)"
    r"|No module named '?([\w.]+)"
    r"|Cannot find (?:module|package) '([^']+)'"
    r"|Failed to spawn: `([^`]+)`"
)
LACKING_OTHERWISE = re.compile(
    r"error: unrecognized arguments: |ERROR: Missing required plugins|Error importing plugin"
    r"|npx canceled due to missing packages|could not determine executable to run"
    r"|npm (?:error|ERR!) code (?:ENOTCACHED|ENOTFOUND|EAI_AGAIN)"
    r"|error: no such command: |rustup could not choose a version"
)


def program_name(word: str) -> str:
    """`.venv/bin/python3.12` is `python`."""
    return re.sub(r"^(python|pypy)[\d.]*$", "python", posixpath.basename(word))


def lacks_runner(lines: list[str]) -> bool:
    """Whether the output of a failed check says that its tools are not installed."""
    pytest_spoke = any("pytest" in line or "inifile:" in line for line in lines)
    for line in lines:
        found = LACKING_OTHERWISE.search(line)
        if found and (pytest_spoke or "unrecognized" not in found[0]):
            return True
        if found := LACKING.search(line):
            missing = next(filter(None, found.groups()))
            if _is_tool(missing, as_module=found[4] is not None):
                return True
    return False


def _is_tool(missing: str, *, as_module: bool) -> bool:
    if as_module:
        package = missing.partition(".")[0]
        return package in TEST_RUNNERS | LINTERS or package.startswith("pytest_")
    if "node_modules/" in missing:
        missing = missing.rpartition("node_modules/")[2].removeprefix(".bin/").partition("/")[0]
    elif "/" in missing and not re.search(r"(env[^/]*|usr|local|vendor|^)/bin/", missing):
        return False
    elif missing.endswith("/bin/activate"):
        return True
    return program_name(missing) in TEST_RUNNERS | LINTERS | TOOLCHAINS
