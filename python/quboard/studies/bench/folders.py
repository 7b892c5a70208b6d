"""The instances in a folder, as its ``answers.csv`` lists them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from quboard.core.problem import Problem
from quboard.errors import InputError
from quboard.formats.files import PathLike
from quboard.problems import registry
from quboard.studies.bench.best_known import BestEntry, read_entries, with_entries
from quboard.studies.bench.instances import Instance
from quboard.studies.bench.series import grouped
from quboard.studies.generate import ANSWERS, kind_of

Reader = Callable[[str], Problem]


def with_folders_read(given: Any) -> Any:
    """Problems as ``bench`` takes them, with each folder replaced by its instances."""
    if isinstance(given, Mapping):
        return given
    several = given if isinstance(given, list | tuple | Iterator) else [given]
    return [
        found
        for each in several
        for found in (folder_instances(each) if isinstance(each, str | os.PathLike) else [each])
    ]


def folder_instances(folder: PathLike, read: Reader | None = None) -> list[Instance]:
    """Without ``read``, each file's family says what kind of problem it is."""
    table = Path(folder, ANSWERS)
    if not os.path.isfile(table):  # noqa: PTH113
        raise InputError(
            f"{os.fspath(folder)} is not a folder with an {ANSWERS}. Give one that generate wrote, "
            "or the problems one by one."
        )
    listed = [entry for entry in read_entries(table) if entry.name]
    by_file = grouped(listed, lambda entry: entry.name.replace("\\", "/"))
    instances = []
    for name, entries in by_file.items():
        path = str(Path(folder, name))
        problem = read(path) if read else registry.read(_kind(entries[0]), path)
        instances.append(with_entries(Instance(name, problem, table=str(table)), entries))
    return instances


def _kind(entry: BestEntry) -> str:
    if (kind := kind_of(entry.family)) is None:
        raise InputError(
            f"{entry.place}: {entry.name} is of no family that generate writes, so its kind is not "
            "known. Name the kind, as in: quboard bench maxcut FOLDER"
        )
    return kind
