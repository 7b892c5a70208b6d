"""What every subcommand gets: groups of flags as one argument, --debug, and no option twice."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from quboard.cli.help import write_help
from quboard.errors import InputError

DEBUG = "debug"
_DEBUG_OPTION = Option("--debug", help="On a failure, show the traceback, also the worker's.")
_DEBUG_FLAG = inspect.Parameter(
    DEBUG, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, _DEBUG_OPTION]
)


class Command(TyperCommand):
    """Refuses an option that takes one value and is given twice, where Click keeps the last."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        write_help(self, ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _, _, given = self.make_parser(ctx).parse_args(args=list(args))
            for parameter, times in Counter(given).items():
                if times > 1 and not parameter.multiple and not _is_switch(parameter):
                    raise InputError(f"{parameter.opts[0]} is given twice. Keep one.")
        return super().parse_args(ctx, args)


def _is_switch(parameter: Any) -> bool:
    """Whether it is a flag with no opposite, which says the same however often it is given."""
    return bool(parameter.is_flag and not parameter.secondary_opts)


def flattened(command: Callable[..., None], state: dict[str, Any]) -> Callable[..., None]:
    """The command with each dataclass among its parameters spread out into that class's flags.

    Whether --debug was given goes into ``state``.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*parameters, _DEBUG_FLAG)]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        state[DEBUG] = given.pop(DEBUG) or state[DEBUG]
        for name, group in groups.items():
            given[name] = group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
        command(**given)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call
