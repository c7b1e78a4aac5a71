"""Which package provides an import. A name that is not here is never guessed: anyone can publish
a package under the name of someone's missing module."""

from xyglue_core.project.requirements import PACKAGE_OF_MODULE, name_in
from xyglue_core.project.specifiers import canonical

_SAME_NAME = """aiohttp anyio arrow attrs black boto3 cachetools certifi cffi chardet click colorama
coverage cryptography django docopt docutils faker fastapi feedparser filelock fire flaky flask
freezegun httpx humanize hypothesis idna jinja2 jsonschema loguru lxml markdown markupsafe
matplotlib mock mypy networkx numpy openpyxl packaging pandas parameterized paramiko pexpect
platformdirs polars pretend prettytable psutil pydantic pyfakefs pyfiglet pygments pyparsing pypdf
pyperclip pytest pytest_asyncio pytest_benchmark pytest_cov pytest_django pytest_mock
pytest_subtests pytest_timeout pytz qrcode redis regex requests requests_mock responses rich scipy
seaborn setuptools six sqlalchemy sympy tabulate tenacity termcolor testfixtures testtools
time_machine toml tomli tomlkit tqdm trio typer typing_extensions tzdata unidecode urllib3 uvicorn
watchdog wcwidth websockets werkzeug xlrd xlsxwriter xmltodict"""
_PACKAGES = {
    **{name: name.replace("_", "-") for name in _SAME_NAME.split()},
    **{module.lower(): package for module, package in PACKAGE_OF_MODULE.items()},
    "pkg_resources": "setuptools<81",
    "xdist": "pytest-xdist",
}


def package_for(module: str) -> str | None:
    return _PACKAGES.get(module.lower())


def declared_for(module: str, requirements: list[str]) -> list[str]:
    """Those of the requirements that, by their name, provide the module."""
    name = canonical(module)
    names = {name, f"python-{name}", f"py{name}", name_in(package_for(module) or name)}
    return [requirement for requirement in requirements if name_in(requirement) in names]
