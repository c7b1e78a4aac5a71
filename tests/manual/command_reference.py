"""Writes docs/command-line.md from the commands' own help. `make docs` runs it."""

import inspect
from collections import Counter
from pathlib import Path

import click

PAGE = Path(__file__).parents[2] / "docs/command-line.md"
OPENING = """\
# The command line

<!-- `make docs` writes this page from the help texts. Edit those instead. -->

```sh
xyglue run "add CSV export" --folder . --check "pytest -q tests/test_export.py"
xyglue approve last --path B
xyglue apply last
```

Commands need no server. [Shared options](#shared-options) stand at the end, and one that ends in
`...` can be repeated."""


def paragraphs(command):
    return [" ".join(part.split()) for part in inspect.cleandoc(command.help).split("\n\n")]


def contexts(group, parent):
    """One for each command, in the order of their registration, subcommands after their group."""
    for name, command in group.commands.items():
        yield (context := click.Context(command, parent, name))
        if isinstance(command, click.Group):
            yield from contexts(command, context)


def options(context):
    """Each option's name, and its line."""
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            usage, text = record
            repeats = "..." if option.multiple else ""
            yield option.opts[-1], f"- `{usage}{repeats}` {' '.join(text.split())}"


def shared_options(commands):
    """By name, the commonest line of each option that several commands have."""
    counts = Counter(option for context in commands for option in options(context))
    return {name: line for (name, line), count in reversed(counts.most_common()) if count > 1}


def section(context, shared):
    arguments = [p for p in context.command.params if isinstance(p, click.Argument)]
    pieces = [piece for argument in arguments for piece in argument.get_usage_pieces(context)]
    usage = " ".join([*context.command_path.split()[1:], *pieces])
    text = paragraphs(context.command)
    if names := [f"`{name}`" for name, line in options(context) if shared.get(name) == line]:
        text.append(f"Takes {', '.join(names)}.")
    own = [line for name, line in options(context) if shared.get(name) != line]
    if context.parent.parent:
        return "\n  ".join([f"- `{usage}` {' '.join(text)}", *own])
    return "\n\n".join(filter(None, [f"## `{usage}`", " ".join(text), "\n".join(own)]))


def reference():
    from xyglue.cli.commands import xyglue

    top = click.Context(xyglue, info_name="xyglue")
    commands = list(contexts(xyglue, top))
    shared = shared_options(commands)
    parts = [OPENING, *paragraphs(xyglue)[1:], *(line for _, line in options(top))]
    parts += [section(context, shared) for context in commands]
    parts += ["## Shared options", "\n".join(sorted(shared.values()))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    from xyglue_site.startup import load_django

    load_django("web")
    PAGE.write_text(reference())
