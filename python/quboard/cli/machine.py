"""The commands about this machine: solvers and setup."""

import sys
from typing import Annotated

from typer import Argument, Option

import quboard
from quboard.cli import flags
from quboard.cli.output import leave, show, show_answer
from quboard.errors import unknown_name


def solvers(as_json: flags.Json = False) -> None:
    """List the solvers, and how to get those that are not ready.

    Example: quboard solvers
    """
    show(quboard.solvers(), as_json)


def setup(
    what: Annotated[str, Argument(metavar="julia", help="What to install.")],
    force: Annotated[bool, Option("--force", help="Install again even if it seems ready.")] = False,
) -> None:
    """Install Julia and JuMP, and try them on a board.

    Example: quboard setup julia
    """
    if what != "julia":
        raise unknown_name("component", what, ["julia"])
    notice = "Setting up Julia. The first start compiles its packages, which takes minutes."
    print(notice, file=sys.stderr)
    results = quboard.setup_julia(force=force)
    for result in results:
        show_answer(result, as_json=False)
    leave(0 if all(result.checked for result in results) else 4)
