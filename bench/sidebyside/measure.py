"""What a run used, and what it wrote."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from peers.process import Child, spawn
from peers.tables import Table


@dataclass(frozen=True)
class Usage:
    """What one process used."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Contents:
    """What a set of Parquet files holds. The digest does not depend on the order of rows."""

    rows: int
    digest: int
    files: int
    size: int


@dataclass(frozen=True)
class Result:
    """One engine's run over one input."""

    engine: str
    usage: Usage
    contents: Contents
    note: str = ""


@contextmanager
def metered(command: Sequence[str | Path], folder: Path) -> Iterator[Child]:
    """Runs the command in the folder. Once it has ended, `usage` tells what it used."""
    meter = Path(__file__).with_name("meter.py")
    wrapped: list[str | Path] = [sys.executable, "-I", "-S", meter, folder / "usage.json", *command]
    with spawn(wrapped, folder / "engine.log") as child:
        yield child


def usage(folder: Path) -> Usage:
    """Returns what the command that `metered` ran in the folder used."""
    return Usage(**json.loads((folder / "usage.json").read_text()))


def database() -> duckdb.DuckDBPyConnection:
    """Returns an empty DuckDB that downloads nothing."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    return db.execute("SET enable_progress_bar = false")


def live_files(table: Table) -> list[str]:
    """Returns the paths of the data files in the table's current snapshot."""
    tasks = list(table.load().scan().plan_files())
    if any(task.delete_files for task in tasks):
        raise RuntimeError(f"{table.name} has delete files, which an append never writes")
    return [task.file.file_path.removeprefix("file:").removeprefix("//") for task in tasks]


def contents(files: list[str]) -> Contents:
    """Reads every row of the files."""
    query = "SELECT count(*), sum(hash(t)) FROM read_parquet(?, hive_partitioning = false) t"
    with database() as db:
        [(rows, digest)] = db.execute(query, [files]).fetchall()
    return Contents(rows, digest, len(files), sum(Path(f).stat().st_size for f in files))
