"""Applies a diff to copies of the few files that it names."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from xyglue_core.errors import InputError
from xyglue_core.workspace.checkout import Checkout
from xyglue_core.workspace.files import name_some, parents
from xyglue_core.workspace.git import GitError, create_git_folder, run_git
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.saved_diff import DiffText

_TRAILING_BLANKS = re.compile(rb"(?<![ \t])[ \t]++(?=\r?\n)")


class Patching:
    """`old` has the place of every old file. The diff's edits of `left_out` are skipped."""

    def __init__(
        self, patches: list[DiffText], old: Mapping[str, Path], left_out: set[str], scratch: Path
    ) -> None:
        self._patches, self._old, self._scratch = patches, old, scratch
        self._left_out = left_out
        self._paths = {path for patch in patches for path in patch.paths} - left_out
        self._git_folder = scratch / "plain.git"
        create_git_folder(self._git_folder, "")
        no_conversion = "* -text -eol -filter -ident -working-tree-encoding\n"
        (self._git_folder / "info/attributes").write_text(no_conversion)

    def new_files(
        self, name: str, against: str, repository: Repository | None
    ) -> dict[str, Path | None]:
        errors = []
        for attempt in self._attempts(repository):
            try:
                folder = attempt()
            except GitError as error:
                errors.append(error)
            else:
                return {path: _file_at(folder, path) for path in self._paths}
        raise InputError(f"{name} {self._why_not(errors[-1], against)}")

    def _attempts(self, repository: Repository | None) -> Iterator[Callable[[], Path]]:
        if repository:
            checkout = Checkout(repository, self._scratch)
            if checkout.filtered([repository.prefix + path for path in self._paths]):
                yield partial(self._through_filters, checkout)
        yield self._exactly
        yield self._whatever_the_line_ends

    def _exactly(self) -> Path:
        folder = self._old_files()
        self._apply(folder, self._patches)
        return folder

    def _whatever_the_line_ends(self, *, reverse: bool = False, trim: bool = False) -> Path:
        """A diff loses its CRs to autocrlf, mail and PowerShell. Each file keeps its own."""
        folder, had_crlf = self._old_files(), {}
        for path, file in self._text_files(folder).items():
            content = file.read_bytes()
            if b"\n" in content:
                had_crlf[path] = content.count(b"\r\n") == content.count(b"\n")
            if had_crlf.get(path):
                content = content.replace(b"\r\n", b"\n")
            file.write_bytes(_TRAILING_BLANKS.sub(b"", content) if trim else content)
        patches = [
            DiffText(p.text.replace(b"\r\n", b"\n"), p.strip, p.paths) for p in self._patches
        ]
        self._apply(folder, patches, reverse=reverse)
        usual = bool(had_crlf) and all(had_crlf.values())
        for path, file in self._text_files(folder).items():
            if had_crlf.get(path, usual):
                file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
        return folder

    def _through_filters(self, checkout: Checkout) -> Path:
        """git writes the diff of a filtered file in its stored form."""
        repository, top = checkout.repository, checkout.new_folder()
        folder = self._old_files(top / repository.prefix)
        above = {"", *(p for path in self._paths for p in parents(repository.prefix + path))}
        for place in above:
            file = Path(place, ".gitattributes")
            is_free = (top / place).resolve() == top.resolve() / place and not _file_at(
                top, str(file)
            )
            if is_free and (repository.top / file).is_file():
                with suppress(FileExistsError, NotADirectoryError):
                    (top / place).mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(repository.top / file, top / file)
        inside = [f"--directory={repository.prefix}"] if repository.prefix else []
        for patch in self._patches:
            arguments = (*self._arguments(patch, repository.prefix), *inside)
            checkout.git(checkout.empty_index(), *arguments, feed=patch.text, work_tree=top)
        return folder

    def _why_not(self, error: GitError, against: str) -> str:
        with suppress(GitError):
            self._whatever_the_line_ends(reverse=True)
            return f"is already applied to {against}. Name the commit before it with --base."
        linked = re.findall(r"'(.+)'.* beyond a symbolic link", error.complaint) or [
            path for path in self._paths if any(_is_link(self._old.get(p)) for p in parents(path))
        ]
        if linked:
            return f"reaches through a link, which can lead anywhere, to {name_some(linked)}."
        reasons = [
            said.removeprefix("error: ").replace("No such file or directory", "no such file")
            for said in error.complaint.splitlines()
            if said.startswith(("error: ", "fatal: ")) and not said.endswith("patch does not apply")
        ]
        if not reasons:
            return "is damaged: git cannot read the lines that name its files."
        message = f"does not apply to {against}: {'; '.join(reasons[:5])}."
        with suppress(GitError):
            self._whatever_the_line_ends(trim=True)
            return f"{message} It has lost the blanks at the ends of its lines: save it again."
        contents = {p: file.read_bytes() for p, file in self._text_files(self._old_files()).items()}
        if mixed := [p for p, c in contents.items() if 0 < c.count(b"\r\n") < c.count(b"\n")]:
            message += (
                f" Line ends are mixed in {name_some(sorted(mixed))}, so the diff must keep them: "
                "save it with `git diff --output=FILE`."
            )
        return message

    def _old_files(self, folder: Path | None = None) -> Path:
        folder = folder or Path(tempfile.mkdtemp(dir=self._scratch))
        folder.mkdir(parents=True, exist_ok=True)
        # A file or a link where the diff needs a folder is for git to refuse.
        for path in self._paths.union(*map(parents, self._paths)):
            if source := self._old.get(path):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, folder / path, follow_symlinks=False)
                if not source.is_symlink():
                    (folder / path).chmod(source.stat().st_mode & 0o777 | 0o600)
        return folder

    def _text_files(self, folder: Path) -> dict[str, Path]:
        files = {path: _file_at(folder, path) for path in self._paths}
        return {
            path: file
            for path, file in files.items()
            if file and not file.is_symlink() and b"\0" not in file.read_bytes()
        }

    def _apply(self, folder: Path, patches: list[DiffText], *, reverse: bool = False) -> None:
        place = (f"--git-dir={self._git_folder}", "--work-tree=.")
        direction = ["--reverse"] if reverse else []
        for patch in reversed(patches) if reverse else patches:
            run_git(folder, *place, *self._arguments(patch), *direction, feed=patch.text)

    def _arguments(self, patch: DiffText, prefix: str = "") -> list[str]:
        skipped = (
            re.sub(r"[][*?\\]", r"\\\g<0>", prefix + p) for p in self._left_out & patch.paths
        )
        return [
            "apply",
            "--whitespace=nowarn",
            f"-p{patch.strip}",
            *(f"--exclude={p}" for p in skipped),
        ]


def _is_link(file: Path | None) -> bool:
    return file is not None and file.is_symlink()


def _file_at(folder: Path, path: str) -> Path | None:
    if any((folder / parent).is_symlink() for parent in parents(path)):
        return None
    file = folder / path
    return file if file.is_symlink() or file.is_file() else None
