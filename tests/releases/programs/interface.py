"""Prints what a program can rely on: names, parameters, fields, commands and flags."""

import inspect
import json
import sys
import typing
from enum import Enum

import click

import xyglue
from xyglue.cli import main

# This command loads all of Django's apps, so once it is loaded every other can be.
WITH_EVERY_APP = "user"


def parameters_of(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return {}
    keywords, order = {}, []
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            for options in typing.get_args(parameter.annotation)[:1]:
                keywords |= dict.fromkeys(getattr(options, "__annotations__", ()), "optional")
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            is_required = parameter.default is parameter.empty
            keywords[parameter.name] = "required" if is_required else "optional"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                order.append(parameter.name)
    is_async = inspect.iscoroutinefunction(function)
    return {"takes": keywords, "order": dict(enumerate(order)), "async": is_async}


def described(thing):
    if not inspect.isclass(thing):
        return parameters_of(thing) if inspect.isfunction(thing) else {}
    members = {*dir(thing), *getattr(thing, "model_fields", ())}
    members |= {*getattr(thing, "__dataclass_fields__", ()), *inspect.get_annotations(thing)}
    inherited = {name for base in thing.__mro__ if is_a_librarys(base) for name in dir(base)}
    own = [name for name in members - inherited if not name.startswith("_")]
    is_made_by_users = "__init__" in vars(thing) and not issubclass(thing, Enum)
    return {
        "bases": {base.__name__: True for base in thing.__mro__ if base.__name__ in xyglue.__all__},
        "members": {name: member(getattr(thing, name, None)) for name in own},
        **(parameters_of(thing) if is_made_by_users else {}),
    }


def is_a_librarys(kind):
    return kind.__module__.partition(".")[0] in {"pydantic", *sys.stdlib_module_names}


def member(value):
    return parameters_of(value) if inspect.isfunction(value) else {}


def commands_of(command, context):
    flags = {}
    for place, parameter in enumerate(command.params):
        is_option = isinstance(parameter, click.Option)
        for name in parameter.opts + parameter.secondary_opts if is_option else [place]:
            flags[name] = {
                "takes": {"it": "required" if parameter.required else "optional"},
                "is_flag": is_option and parameter.is_flag,
                "choices": dict.fromkeys(map(str, getattr(parameter.type, "choices", ()))),
            }
    names = command.list_commands(context) if isinstance(command, click.Group) else []
    inner = {name: commands_of(command.get_command(context, name), context) for name in names}
    return flags | inner


def describe_instead(group, **_):
    context = click.Context(group)
    group.get_command(context, WITH_EVERY_APP)
    names = {name: described(getattr(xyglue, name)) for name in xyglue.__all__}
    print(json.dumps({"python": names, "xyglue": commands_of(group, context)}))


click.Group.main = describe_instead
sys.argv[1:] = [WITH_EVERY_APP]
main()
