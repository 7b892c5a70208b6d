"""The text of --help: plain, in panels, and without the type of every switch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from typer.core import TyperGroup


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        write_help(self, ctx, formatter)
        commands = (
            (getattr(command, "rich_help_panel", None), name, command.get_short_help_str(200))
            for name, command in self.commands.items()
        )
        _write_panels(formatter, commands)


def write_help(command: Any, context: Any, formatter: Any) -> None:
    """A command's usage, its description and its parameters."""
    parameters = command.get_params(context)
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    options = [each for each in parameters if each.param_type_name == "option"]
    words = ["COMMAND"] if isinstance(command, Group) else [each.metavar for each in arguments]
    formatter.write_usage(context.command_path, " ".join([*words, "[OPTIONS]"]))
    command.format_help_text(context, formatter)
    _write_panels(formatter, (("Arguments", each.metavar, each.help) for each in arguments))
    _write_panels(formatter, map(_option_entry, options))


def _option_entry(option: Any) -> tuple[str | None, str, str]:
    names, text = ", ".join(option.opts), option.help or ""
    if option.is_flag:
        return option.rich_help_panel, names, text
    if option.required:
        text += " Required."
    elif option.default is not None:
        text += f" Default: {option.default}."
    return option.rich_help_panel, f"{names} {option.metavar or 'VALUE'}", text


def _write_panels(formatter: Any, entries: Iterable[tuple[Any, str, str]]) -> None:
    panels: dict[str, list[tuple[str, str]]] = {}
    for panel, term, text in entries:
        panels.setdefault(panel if isinstance(panel, str) else "Options", []).append((term, text))
    for title, rows in panels.items():
        with formatter.section(title):
            formatter.write_dl(rows)
