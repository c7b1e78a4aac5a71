import pytest

from xyglue_core.project.folder import Folder
from xyglue_core.project.indexes import configured_indexes, dependency_names, locked_urls

YES, NO = "https://yes.example", "https://no.example"


def folder_with(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    return Folder(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", f"# -i {NO}\n--extra-index-url {YES}\nsix  # see {NO}\n"),
        ("requirements/dev.txt", f"-i {YES}\n"),
        ("pyproject.toml", f'[[tool.uv.index]]\nurl = "{YES}"\n[project.urls]\nindex = "{NO}"\n'),
        ("pyproject.toml", f'[[tool.uv.index]]\nurl = "{YES}"\npublish-url = "{NO}"\n'),
        ("pyproject.toml", f'[tool.uv]\nextra-index-url = [\n  "{YES}",\n]\n'),
        ("pyproject.toml", f'[[tool.poetry.source]]\nname = "a"\nurl = "{YES}"\n'),
        ("Pipfile", f'[[source]]\nurl = "{YES}"\n'),
        (".npmrc", f"; registry={NO}\n@a:registry={YES}\n"),
        ("package.json", f'{{"publishConfig": {{"registry": "{NO}"}}}}'),
        (".yarnrc.yml", f'npmRegistryServer: "{YES}"\n'),
        (".cargo/config.toml", f'[source.ours]\nregistry = "sparse+{YES}"\n'),
        ("Gemfile", f"source '{YES}'\n"),
    ],
)
def test_a_projects_indexes_are_read_and_its_other_addresses_are_not(tmp_path, name, text):
    found = {index.url for index in configured_indexes(folder_with(tmp_path, name, text))}
    assert found == ({YES} if YES in text else set())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package-lock.json", f'"resolved": "{YES}/a.tgz",\n"funding": {{"url": "{NO}/a"}}'),
        ("yarn.lock", f'  resolved "{YES}/a.tgz#1"\n'),
        ("pnpm-lock.yaml", f"resolution: {{tarball: {YES}/a.tgz}}\ndeprecated: see {NO}\n"),
        ("uv.lock", f'wheels = [{{ url = "{YES}/a.whl" }}]\n'),
        ("Cargo.lock", f'source = "git+{YES}/a?rev=1"\n'),
        ("requirements.txt", f"a @ git+{YES}\n# git+{NO}\n"),
        ("package.json", f'{{"repository": "git+{NO}", "dependencies": {{"a": "git+{YES}"}}}}'),
    ],
)
def test_locked_addresses_are_read(tmp_path, name, text):
    folder_with(tmp_path, name, text)
    assert locked_urls(tmp_path) == {YES}


def test_dependencies_are_named(tmp_path):
    text = '[project]\nname = "me"\ndependencies = ["a[x]>=1", "b", "c; python_version<\'4\'"]\n'
    assert dependency_names(folder_with(tmp_path, "pyproject.toml", text), "python") == [*"abc"]


@pytest.mark.parametrize(
    "sources",
    [
        "[tool.uv.sources]\nOur_Lib = { workspace = true }\n",
        '[tool.poetry.dependencies]\nour-lib = { path = "libs/ours" }\n',
    ],
)
def test_a_projects_own_python_packages_are_not_named(tmp_path, sources):
    text = f'[project]\nname = "me"\ndependencies = ["a", "our-lib", "me[fast]"]\n{sources}'
    assert dependency_names(folder_with(tmp_path, "pyproject.toml", text), "python") == ["a"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".npmrc", f"registry={NO}\n@a:registry = {YES}\n"),
        (".yarnrc", f'registry "{NO}"\n"@a:registry" "{YES}"\n'),
        (
            ".yarnrc.yml",
            f"npmRegistryServer: {NO}\nnpmScopes:\n  a:\n    npmAlwaysAuth: true\n"
            f'    npmRegistryServer: "{YES}"\n',
        ),
    ],
)
def test_a_scopes_registry_is_known_for_one(tmp_path, name, text):
    found = configured_indexes(folder_with(tmp_path, name, text))
    assert {index.url: index.scope for index in found} == {NO: "", YES: "@a"}
