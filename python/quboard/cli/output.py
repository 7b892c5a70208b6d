"""Results to standard output; progress and notes to standard error."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

import typer

from quboard.errors import printable

_TERMINAL_BYTES = 200_000


@contextlib.contextmanager
def working() -> Iterator[None]:
    """Show notes as they come and, on a terminal, progress with the time left."""
    from quboard.runtime.events import Note, Progress, listening

    with contextlib.ExitStack() as stack:
        bar = stack.enter_context(_progress_bar()) if sys.stderr.isatty() else None
        shape: object = None

        def listen(event: object) -> None:
            nonlocal shape
            if isinstance(event, Note):
                print(printable(event.text), file=sys.stderr, flush=True)
            elif bar and isinstance(event, Progress):
                if shape != (shape := [event.total]):
                    for task in bar.task_ids:
                        bar.remove_task(task)
                    bar.add_task(event.text, total=event.total, completed=event.done)
                bar.update(bar.task_ids[0], description=event.text, completed=event.done)

        stack.enter_context(listening(listen))
        yield


def _progress_bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
    )


def show(result: Any, as_json: bool, path: str | None = None) -> None:
    """Write a result. One answer goes whole to a file or a pipe, and abridged to a terminal."""
    from quboard.formats.files import json_bytes, writing
    from quboard.result import Result

    data = json_bytes(result.to_json()) if as_json else b""
    if len(data) > _TERMINAL_BYTES and not path and sys.stdout.isatty():
        print("The JSON is too large for a terminal. Send it to a file or a pipe.", file=sys.stderr)
        data = b""
    if data:
        with writing(path or "-") as stream:
            stream.write(data)
    elif isinstance(result, Result) and (path or not sys.stdout.isatty()):
        from quboard.report.answers import file_lines

        with writing(path or "-") as stream:
            stream.writelines(f"{line}\n".encode() for line in file_lines(result))
    else:
        from quboard.report import terminal

        terminal.show(result)


def leave(code: int) -> NoReturn:
    raise typer.Exit(code)
