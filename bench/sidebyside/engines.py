"""Runs Frazil, and DuckDB's COPY."""

import os
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from peers import sql
from peers.process import spawn
from peers.tables import HadoopTable
from sidebyside import measure
from sidebyside.measure import Result, Usage
from sidebyside.workload import PARALLELISM, Input, table_in

Script = Callable[[HadoopTable], str]


@dataclass(frozen=True)
class Frazil:
    """The binary, and the folder that each run empties and then writes to."""

    binary: Path
    folder: Path
    repeat: int

    def run(self, script: Script, *, one_core: bool = False) -> Result:
        """Runs the script `repeat` times from nothing, and returns the run of median CPU."""
        runs = self.runs(script, one_core=one_core)
        name = "Frazil, one core" if one_core else "Frazil"
        note = f"{runs[0].cpu_seconds:.2f} to {runs[-1].cpu_seconds:.2f} CPU-s in {len(runs)} runs"
        return Result(name, runs[len(runs) // 2], measure.contents(self.files()), note)

    def runs(self, script: Script, *, one_core: bool = False) -> list[Usage]:
        """Runs the script `repeat` times from nothing, and returns the runs by ascending CPU."""
        runs = (self._run_once(script, one_core) for _ in range(self.repeat))
        return sorted(runs, key=lambda used: used.cpu_seconds)

    def rows_committed(self) -> int:
        """Returns the count of rows that the last run says its sink took."""
        log = (self.folder / "engine.log").read_text()
        return sum(map(int, re.findall(r"rows-committed=(\d+)", log)))

    def files(self) -> list[str]:
        """Returns the data files of the last run."""
        return measure.live_files(table_in(self.folder))

    def seconds_to_first_row(self, data: Input) -> float:
        """Times an unbounded run from its start until a reader sees a row."""
        command = self._prepare(lambda table: data.from_kafka(table, bounded=False), PARALLELISM)
        started = time.monotonic()
        with spawn(command, self.folder / "engine.log") as child:
            child.wait_until("the first commit", table_in(self.folder).committed_rows)
            return time.monotonic() - started

    def _run_once(self, script: Script, one_core: bool) -> Usage:
        command = self._prepare(script, 1 if one_core else PARALLELISM)
        if one_core:
            command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
        with measure.metered(command, self.folder) as child:
            if child.process.wait():
                raise RuntimeError(f"Frazil failed; {child.tail()}")
        return measure.usage(self.folder)

    def _prepare(self, script: Script, parallelism: int) -> list[str]:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        (self.folder / "job.sql").write_text(script(table_in(self.folder)))
        setting = f"parallelism.default={parallelism}"
        return [str(self.binary), "run", "job.sql", "--home", "home", "--set", setting]


def duckdb_copy(data: Input, like: str, scratch: Path, repeat: int) -> Result:
    """Copies the input's file to Parquet on one thread, with the column types of the file `like`.

    Only the COPY statement is measured, and its memory is not.
    """
    target = str(scratch / "duckdb.parquet")
    runs: list[Usage] = []
    with measure.database() as db:
        db.execute("SET threads = 1")
        schema = db.read_parquet(like)
        pairs = zip(schema.columns, schema.types, strict=True)
        columns = ", ".join(f"{sql.quote(name)}: {sql.quote(str(kind))}" for name, kind in pairs)
        copy = (
            f"COPY (FROM read_ndjson({sql.quote(str(data.file))}, columns = {{{columns}}}))"
            f" TO {sql.quote(target)} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
        )
        for _ in range(repeat):
            started, cpu = time.monotonic(), time.process_time()
            db.execute(copy)
            runs.append(Usage(time.monotonic() - started, time.process_time() - cpu, 0))
    median = sorted(runs, key=lambda used: used.cpu_seconds)[repeat // 2]
    return Result("DuckDB, one thread", median, measure.contents([target]))
