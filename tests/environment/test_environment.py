import os
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


async def output_of(shell, command, network=False, **options):
    return (await shell.allowing(network).run(command, timeout=60, **options)).output


async def test_nothing_of_xyglues_environment_reaches_a_command(shell, monkeypatch):
    names = ["ANTHROPIC_API_KEY", "DJANGO_SETTINGS_MODULE", "PYTHONPATH", "UV_PUBLISH_TOKEN"]
    for name in [*names, "VIRTUAL_ENV"]:
        monkeypatch.setenv(name, "planted")
    for network in (False, True):
        seen = await output_of(shell, "env", network=network, env={"GIVEN": "yes"})
        assert "planted" not in seen
        assert {f"HOME={shell.home}", "GIVEN=yes"} <= set(seen.splitlines())


async def test_other_virtualenvs_leave_the_path_and_python_is_still_found(
    shell, tmp_path, monkeypatch
):
    venv.create(tmp_path / "project/.venv", symlinks=True)
    program(tmp_path / "project/node_modules/.bin/jest", "")
    monkeypatch.setenv(
        "PATH",
        f"{tmp_path}/project/.venv/bin:{tmp_path}/project/node_modules/.bin:.:{os.defpath}",
    )
    path, python = (await output_of(shell, "echo $PATH; python3 -Sc 'print(6*7)'")).splitlines()
    assert f"{tmp_path}/project" not in path
    assert "." not in path.split(":")
    assert str(Path(sys.base_prefix, "bin")) in path.split(":")
    assert python == "42"


async def test_the_copys_own_programs_come_first_even_when_just_made(shell):
    program(shell.folder / "node_modules/.bin/git", "echo the copy")
    seen = await output_of(
        shell,
        "git; python3 -m venv --without-pip .venv; python3 -c 'import sys; print(sys.prefix)'",
    )
    assert seen == f"the copy\n{shell.folder}/.venv\n"


async def test_version_managers_find_their_data_despite_the_private_home(
    shell, user_home, monkeypatch
):
    program(user_home / ".pyenv/shims/snake", '"${PYENV_ROOT:-$HOME/.pyenv}"/versions/1/snake')
    program(user_home / ".pyenv/versions/1/snake", "echo snake")
    program(user_home / ".cargo/bin/crab", '"${RUSTUP_HOME:-$HOME/.rustup}"/toolchains/crab')
    program(user_home / ".rustup/toolchains/crab", "echo crab")
    program(user_home / "opt/node/lib/cli", "echo node")
    (user_home / "opt/node/bin").mkdir()
    (user_home / "opt/node/bin/knot").symlink_to("../lib/cli")
    (user_home / "current").symlink_to(user_home / "opt/node")
    added = [str(user_home / entry) for entry in (".pyenv/shims", ".cargo/bin", "current/bin")]
    monkeypatch.setenv("PATH", ":".join([*added, os.defpath]))
    assert await output_of(shell, "snake; crab; knot") == "snake\ncrab\nnode\n"


async def test_git_finds_no_repository_above_the_copy(shell):
    subprocess.run(["git", "init", "-q", shell.folder.parent], check=True)
    seen = await output_of(shell, "git status", readable=[shell.folder.parent])
    assert "not a git repository" in seen


async def test_index_and_proxy_settings_reach_only_network_steps(shell, user_home, monkeypatch):
    wheels = user_home / "wheels"
    wheels.mkdir()
    (wheels / "local.whl").touch()
    (user_home / "my ca.pem").write_text("certificate\n")
    (user_home / ".npmrc").write_text("registry=https://npm.invalid\n")
    (user_home / ".config/pip").mkdir(parents=True)
    (user_home / ".config/pip/pip.conf").write_text(f"[global]\nfind-links = file://{wheels}\n")
    monkeypatch.setenv("https_proxy", "http://proxy.invalid")
    monkeypatch.setenv("SSL_CERT_FILE", str(user_home / "my ca.pem"))
    command = (
        'echo $https_proxy; cat "$SSL_CERT_FILE" "$NPM_CONFIG_USERCONFIG"; '
        'ls $(sed -n "s|.*file://||p" "${XDG_CONFIG_DIRS%%:*}/pip/pip.conf"); grep -r invalid ~'
    )
    online = await output_of(shell, command, network=True)
    offline = await output_of(shell, command)
    for setting in ("proxy.invalid", "certificate", "npm.invalid", "local.whl"):
        assert setting in online
        assert setting not in offline


async def test_only_network_steps_share_the_download_cache(shell, tmp_path):
    shell = replace(shell, downloads=tmp_path / "data/downloads")
    command = 'mkdir -p "${PIP_CACHE_DIR:-$HOME/pip}"'
    await output_of(shell, command)
    assert not shell.downloads.exists()
    await output_of(shell, command, network=True)
    assert (shell.downloads / "pip").is_dir()
