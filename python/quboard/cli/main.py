"""The quboard command: its subcommands, and one line and an exit code for every failure."""

import os
import re
import signal
import sys
from typing import Annotated, NoReturn

import typer

from quboard.cli import annealing, exact
from quboard.errors import QuboardError, one_line, printable

app = typer.Typer(name="quboard", context_settings={"help_option_names": ["-h", "--help"]})
for _command in (
    exact.solve,
    exact.compare,
    exact.verify,
    exact.export,
    annealing.sample,
    annealing.embed,
    annealing.tune,
    annealing.audit,
    exact.count,
    exact.solvers,
    exact.setup,
):
    app.command()(_command)


def _preload(command: str, kind: str, source: str) -> tuple[str, ...]:
    """What the worker will probably need. Loading takes longer than the usual job does."""
    if command == "count":
        return "quboard.engines.lean_numba", "quboard.engines.counting", "quboard.runtime.tasks"
    # A board from a file has givens, and so goes to search.
    searched = kind != "model" and not source.isdigit()
    return "quboard.studies.solve", "quboard.engines.lean_numba" if searched else "scipy.sparse"


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"quboard {version('quboard')}")
        raise typer.Exit


@app.callback()
def _quboard(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Solve a 0/1 problem as a MILP and as a QUBO, and cross-check the answers.

    Example: quboard compare queens 8
    """


def _fail(message: object, code: int) -> NoReturn:
    print(f"quboard: {printable(message)}", file=sys.stderr)
    sys.exit(code)


def _usage(error: typer.TyperException) -> str:
    if re.fullmatch(r"-\d", getattr(error, "option_name", "")):
        return "A size cannot be negative. Give 1 or more."
    context = getattr(error, "ctx", None)
    cause = one_line(error.format_message() if hasattr(error, "format_message") else error)
    return f"{cause} See: {context.command_path if context else 'quboard'} --help"


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        if len(sys.argv) > 3 and sys.argv[1] in ("solve", "count"):
            from quboard.runtime.process import start_early

            start_early(*_preload(*sys.argv[1:4]))
        try:
            code = typer.main.get_command(app).main(
                sys.argv[1:] or ["--help"], "quboard", standalone_mode=False
            )
        except SystemExit as stopped:
            # Typer turns a closed pipe into exit 1, which here would mean "infeasible".
            if isinstance(stopped.__context__, BrokenPipeError):
                raise stopped.__context__ from None
            raise
        sys.stdout.flush()
    except QuboardError as error:
        _fail(error, error.exit_code)
    except typer.TyperException as error:
        _fail(_usage(error), 2)
    except (KeyboardInterrupt, typer.Abort):
        code = 130
    except MemoryError:
        _fail("There is not enough memory for this. Use a smaller problem or fewer reads.", 2)
    except OSError as error:
        # What is still buffered cannot be written either, and Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)
        _fail(
            f"Cannot write {error.filename or 'the output'}: {error.strerror}. Choose another "
            "place.",
            2,
        )
    sys.exit(code)
