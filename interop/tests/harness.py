"""Drives Frazil through its command line alone."""

import itertools
import json
import signal
import subprocess
from contextlib import contextmanager

from peers import sql
from peers.process import spawn

COLUMNS = "id BIGINT, data STRING"

_numbers = itertools.count(1)


def unique(prefix):
    return f"{prefix}_{next(_numbers)}"


def records(ids):
    return [json.dumps({"id": i, "data": f"row {i}"}).encode() for i in ids]


def ids(table):
    """Returns the table's ids in order, repeats included, as PyIceberg reads them."""
    return sorted(table.load().scan(selected_fields=("id",)).to_arrow()["id"].to_pylist())


def pipeline(source, table, columns=COLUMNS, partitioning="", properties=None):
    """Returns a script that copies the table with the options `source` into the Iceberg table."""
    return (
        sql.create_table("source", columns, source)
        + sql.create_table(table.name, columns, table.options() | (properties or {}), partitioning)
        + f"INSERT INTO {table.name} SELECT * FROM source;\n"
    )


class Frazil:
    """The binary, with a home folder of its own."""

    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = folder
        self.home = folder / "home"

    def call(self, *args, status=0):
        command = [self.binary, *args, "--home", self.home]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    def save(self, script):
        path = self.folder / "job.sql"
        path.write_text(script)
        return path

    def run(self, script, status=0):
        """Runs a script that ends by itself."""
        return self.call("run", self.save(script), status=status)

    def query(self, statements):
        done = self.call("sql", "-e", statements, "--format", "jsonl")
        return [json.loads(line) for line in done.stdout.splitlines()]

    @contextmanager
    def running(self, script, *settings):
        """Runs a script until the end of the block, which kills it."""
        flags = [flag for setting in settings for flag in ("--set", setting)]
        command = [self.binary, "run", self.save(script), "--home", self.home, *flags]
        with spawn(command, self.folder / "frazil.log") as child:
            yield child


def stop(child, how=signal.SIGTERM):
    """Asks a running pipeline to end, which is a success."""
    child.process.send_signal(how)
    assert child.process.wait(60) == 0, child.tail()
