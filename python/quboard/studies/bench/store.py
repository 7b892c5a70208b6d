"""The SQLite file that holds finished runs, and says which runs are being done right now."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import platform
import sqlite3
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import orjson
import psutil
import pydantic

from quboard.core.abilities import Stored
from quboard.core.problem import Problem, Solution
from quboard.errors import InputError, one_line, printable
from quboard.formats.files import PathLike, json_bytes
from quboard.problems.registry import kinds, problem_from_record
from quboard.studies.bench.instances import Instance, ReferenceValue
from quboard.studies.bench.record import RunRecord, unpacked_solution
from quboard.studies.bench.series import grouped
from quboard.studies.bench.trial import Done

FORMAT, VERSION = "quboard-bench", 1

CLAIM_SECONDS = 60.0
"""A claim that has not been renewed for this long is taken to be abandoned."""
_BUSY_SECONDS = 120.0
_SMALLEST_DATABASE, _JOURNAL_MODE_BYTE = 512, 18
_LOCAL_FILE_SYSTEMS = ("apfs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
_TABLES = (
    "CREATE TABLE format (name TEXT NOT NULL, version INTEGER NOT NULL)",
    """CREATE TABLE runs (
        key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, status TEXT NOT NULL,
        record TEXT NOT NULL, solution BLOB)""",
    "CREATE INDEX runs_by_fingerprint ON runs (fingerprint)",
    """CREATE TABLE claims (
        key TEXT PRIMARY KEY, owner TEXT NOT NULL, host TEXT NOT NULL, process INTEGER NOT NULL,
        renewed REAL NOT NULL)""",
)
_INSTANCES = """CREATE TABLE IF NOT EXISTS instances (
    fingerprint TEXT NOT NULL, name TEXT NOT NULL, facts TEXT NOT NULL, problem BLOB NOT NULL,
    PRIMARY KEY (fingerprint, name))"""
"""A store may lack this table, as those of 0.2.0 do."""
_RECORD = pydantic.TypeAdapter(RunRecord)


@contextlib.contextmanager
def opened(path: PathLike | None) -> Iterator[Store]:
    """The store in a file, which is made if it is missing or empty. With None, a temporary one."""
    name = "The temporary store" if path is None else str(path)
    with _naming_failures(name):
        location = _location(path)
        is_local = path is None or _is_on_local_disk(Path(path))
        if not is_local:
            with _connected(location) as database:
                # With the file to itself, a connection reads the log without shared memory.
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                if database.execute("PRAGMA journal_mode").fetchone() == ("wal",):
                    Store(database, name)  # It refuses another program's file.
                    database.execute("PRAGMA journal_mode = DELETE")
        with _connected(location) as database:
            store = Store(database, name)
            with _write_ahead_log(database) if is_local else contextlib.nullcontext():
                yield store


@contextlib.contextmanager
def opened_to_read(path: PathLike) -> Iterator[Store]:
    """The store in a file as it is at this moment, even while another command adds to it."""
    location = Path(_location(path))
    if not location.exists() or not location.stat().st_size:
        raise InputError(f"{path} is missing or empty. Give a store that bench has filled.")
    with location.open("rb") as file:
        expects_log = file.read(_JOURNAL_MODE_BYTE + 1)[-1] == 2
    # 0.2.0 left its stores in the log's mode, and a reader would leave a new log beside them.
    mode = "immutable=1" if expects_log and not Path(f"{location}-wal").exists() else "mode=ro"
    with _naming_failures(str(path)), _connected(f"{location.as_uri()}?{mode}") as database:
        database.execute("BEGIN")
        yield Store(database, str(path))


@contextlib.contextmanager
def _naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise _not_a_store(name) from None
        raise InputError(
            f"Cannot use the store {name}: {one_line(error)}. Check the file and its disk."
        ) from error


def _connected(location: str) -> contextlib.closing[sqlite3.Connection]:
    database = sqlite3.connect(location, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
    return contextlib.closing(database)


def _location(path: PathLike | None) -> str:
    if path is None:
        return ""
    file = Path(path)
    if str(path) == "-":
        raise InputError("A store cannot be standard output. Give a file name.")
    # SQLite would take a file of one byte for an empty one, and write over it.
    if file.exists() and (not file.is_file() or 0 < file.stat().st_size < _SMALLEST_DATABASE):
        raise _not_a_store(str(path))
    return str(file.resolve())


def _is_on_local_disk(file: Path) -> bool:
    target = file.resolve()
    above = [m for m in psutil.disk_partitions(all=True) if target.is_relative_to(m.mountpoint)]
    above.sort(key=lambda mount: len(mount.mountpoint))
    return bool(above) and above[-1].fstype in _LOCAL_FILE_SYSTEMS


@contextlib.contextmanager
def _write_ahead_log(database: sqlite3.Connection) -> Iterator[None]:
    """Commit without waiting for the disk. The log needs shared memory, and so one machine.

    The mode is kept in the file, which may be moved, so the last command to close it ends it.
    """
    # While another command holds a lock, either change is refused, and the mode in force serves.
    with contextlib.suppress(sqlite3.OperationalError):
        if database.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",):
            database.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        with contextlib.suppress(sqlite3.OperationalError):
            database.execute("PRAGMA busy_timeout = 0")
            database.execute("PRAGMA journal_mode = DELETE")


def _not_a_store(name: str) -> InputError:
    return InputError(f"{name} is not a store of quboard bench, and is kept. Give another name.")


class Store:
    """One command's connection to a store. It holds JSON and numbers, and never code."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database, self._name, self._owner = database, name, uuid.uuid4().hex
        database.execute("PRAGMA trusted_schema = OFF")
        if not self._tables():
            with self.transaction():
                self._create()
        self._require_format()

    def _tables(self) -> set[str]:
        return {name for (name,) in self._database.execute("SELECT name FROM sqlite_master")}

    def _create(self) -> None:
        # Another command may have done so while this one waited for the lock.
        if not self._tables():
            for statement in _TABLES:
                self._database.execute(statement)
            self._database.execute("INSERT INTO format VALUES (?, ?)", (FORMAT, VERSION))

    def _require_format(self) -> None:
        stated = None
        if "format" in self._tables():
            stated = self._database.execute("SELECT * FROM format").fetchone()
        if not stated or stated[0] != FORMAT:
            raise _not_a_store(self._name)
        if stated[1:] != (VERSION,):
            raise InputError(
                f"{self._name} is a store of version {one_line(stated[-1], 20)}, and this Quboard "
                f"reads version {VERSION}. Upgrade Quboard, or give another name."
            )

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the enclosed changes all together, while no other command makes any."""
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    # Finished runs.

    def records(self, fingerprint: str | None = None) -> list[RunRecord]:
        """Every run of a problem, or of all, under whatever settings."""
        where, values = ("WHERE fingerprint = ?", [fingerprint]) if fingerprint else ("", [])
        rows = self._database.execute(
            f"SELECT key, record FROM runs {where} ORDER BY rowid", values
        )
        with self.undamaged():
            return [_parsed(*row) for row in rows]

    @contextlib.contextmanager
    def undamaged(self) -> Iterator[None]:
        """Report anything unexpected in what is read as damage to the store."""
        try:
            yield
        except (zlib.error, ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise InputError(
                f"{self._name} holds a run that is damaged. Use another copy, or a new store."
            ) from None

    def status(self, key: str) -> str | None:
        """The status of a run, or None if it is not here."""
        found = self._database.execute("SELECT status FROM runs WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    def solution(self, key: str, problem: Problem) -> Solution:
        """A valid run's solution, under the names that this problem gives its variables."""
        with self.undamaged():
            return unpacked_solution(problem, self.packed_solution(key))

    def packed_solution(self, key: str) -> bytes:
        query = "SELECT solution FROM runs WHERE key = ?"
        return bytes(self._database.execute(query, (key,)).fetchone()[0] or b"")

    def add(self, done: Done) -> None:
        """Keep a run, unless another command has kept it first."""
        record = done.record
        fields = {each.name: getattr(record, each.name) for each in dataclasses.fields(record)}
        text = json_bytes(fields).decode().strip()
        self._database.execute(
            "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?)",
            (record.key, record.fingerprint, record.status, text, done.solution),
        )
        self._database.execute("DELETE FROM claims WHERE key = ?", (record.key,))

    def forget_failed(self, keys: Iterable[str]) -> None:
        statement = "DELETE FROM runs WHERE key = ? AND status = 'failed'"
        self._database.executemany(statement, ((key,) for key in keys))

    def flush(self) -> None:
        """Move the runs from the log into the file, where they outlive a loss of power too."""
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    # The instances, so that the runs can be shown without their files.

    def keep_instances(self, instances: list[Instance]) -> None:
        """Keep them under these names. Facts from an earlier command stay unless replaced."""
        self._database.execute(_INSTANCES)
        for fingerprint, alike in grouped(instances, lambda i: i.problem.fingerprint).items():
            rows = [row for each in alike if (row := _instance_row(each))]
            with self.transaction():
                self._database.execute(
                    "DELETE FROM instances WHERE fingerprint = ? "
                    "AND name NOT IN (SELECT value FROM json_each(?))",
                    (fingerprint, json_bytes([each.name for each in alike]).decode()),
                )
                self._database.executemany(
                    "INSERT INTO instances VALUES (?, ?, ?, ?) ON CONFLICT (fingerprint, name) "
                    "DO UPDATE SET facts = json_patch(facts, excluded.facts), "
                    "problem = excluded.problem",
                    rows,
                )

    def instances(self) -> list[Instance]:
        """Those that it holds, of the kinds that are installed."""
        if "instances" not in self._tables():
            return []
        rows = self._database.execute("SELECT * FROM instances ORDER BY rowid")
        with self.undamaged():
            return [instance for row in rows if (instance := _instance(*row))]

    # Runs that are being done.

    def claim(self, key: str) -> bool:
        """Say that this command does a run. False if another is doing it."""
        query = "SELECT host, process, renewed FROM claims WHERE key = ?"
        held = self._database.execute(query, (key,)).fetchone()
        if held and _is_alive(*held):
            return False
        self._database.execute(
            "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?)",
            (key, self._owner, platform.node(), os.getpid(), time.time()),
        )
        return True

    def renew_claims(self) -> None:
        statement = "UPDATE claims SET renewed = ? WHERE owner = ?"
        self._database.execute(statement, (time.time(), self._owner))

    def drop_claims(self) -> None:
        self._database.execute("DELETE FROM claims WHERE owner = ?", (self._owner,))


def _parsed(key: str, text: str) -> RunRecord:
    record = _RECORD.validate_json(text)
    _ = record.objective
    if record.key != key:
        raise ValueError("A run is under another's key.")
    return record


def _instance_row(instance: Instance) -> tuple[str, str, str, bytes] | None:
    """None if its problem has no record, or has labels that JSON cannot hold."""
    problem, known = instance.problem, instance.best_known
    try:
        if not isinstance(problem, Stored) or (record := problem.record()) is None:
            return None
        packed = zlib.compress(json_bytes({"kind": problem.kind, **record}), 1)
    except InputError:
        return None
    facts = {
        "source": problem.source and printable(problem.source),
        "best": known and (known.value, known.rounding),
        "family": instance.family,
        "size": instance.size,
    }
    text = json_bytes({name: value for name, value in facts.items() if value is not None}).decode()
    return problem.fingerprint, instance.name, text, packed


def _instance(fingerprint: str, name: str, text: str, packed: bytes) -> Instance | None:
    facts, record = orjson.loads(text), orjson.loads(zlib.decompress(packed))
    if record["kind"] not in kinds():
        return None
    problem, known = problem_from_record(record), None
    # The runs stay under the hash that they were stored with, however a later release hashes.
    problem.source, problem.fingerprint = facts.get("source"), fingerprint
    if "best" in facts:
        value, rounding = map(Fraction, facts["best"])
        known = ReferenceValue(value, "best known", rounding)
    return Instance(name, problem, known, facts.get("family"), facts.get("size"))


def _is_alive(host: str, process: int, renewed: float) -> bool:
    """Whether a claim's command still runs. On another host, only time can tell."""
    if abs(time.time() - renewed) > CLAIM_SECONDS:
        return False
    if host != platform.node():
        return True
    try:
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
