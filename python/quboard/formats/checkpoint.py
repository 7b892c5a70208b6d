"""The file that lets a count go on: which tasks are done, and what each found."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from quboard.core.problem import Problem
from quboard.errors import InputError
from quboard.formats.files import PathLike, json_bytes, write_json
from quboard.formats.records import damaged, read_record

FORMAT, VERSION = "quboard-count", 1


def _digest(puzzle: Problem, tasks: int, pairs: list[tuple[int, int]]) -> str:
    return hashlib.sha256(json_bytes([puzzle.describe(), tasks, pairs])).hexdigest()


def save_checkpoint(path: PathLike, puzzle: Problem, tasks: int, done: dict[int, int]) -> None:
    pairs = sorted(done.items())
    record = {"problem": puzzle.describe(), "tasks": tasks, "done": pairs}
    write_json(
        path,
        {"format": FORMAT, "version": VERSION, **record, "sha256": _digest(puzzle, tasks, pairs)},
    )


def load_checkpoint(path: PathLike, puzzle: Problem, tasks: int) -> dict[int, int]:
    """The finished tasks; none if the file is new. Any other file is refused, and left alone."""
    if str(path) == "-":
        raise InputError("A checkpoint must be a file. Give a file name.")
    if not Path(path).exists() or (Path(path).is_file() and not Path(path).stat().st_size):
        return {}
    record = read_record(path, FORMAT, VERSION)
    with damaged(path):
        stored = record["problem"]
        name = f"{stored['kind']} {stored['n']}"
    if stored != json.loads(json_bytes(puzzle.describe())):
        raise InputError(
            f"{path} is the checkpoint of another problem, {name} with its own givens. "
            "Give another file."
        )
    with damaged(path):
        pairs = [(index, found) for index, found in record["done"]]
        if record["sha256"] != _digest(puzzle, tasks, pairs):
            raise InputError("its checksum does not match")
    return dict(pairs)
