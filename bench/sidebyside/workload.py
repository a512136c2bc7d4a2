"""The benchmark's inputs, which are kept between runs, and the script over them."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from peers import REPO, sql
from peers.frazil import go_build
from peers.kafka import Kafka
from peers.tables import HadoopTable

SHAPES = {
    "narrow": "3 columns",
    "events": "nested events",
    "wide": "100 columns with missing and reordered fields",
    "partitions": "1,000 table partitions",
}
INTERVAL_SECONDS = 10
PARALLELISM = 2
TOPIC_PARTITIONS = 4


@dataclass(frozen=True)
class Input:
    """The same records in a topic and in a file, which lies in `folder`."""

    shape: str
    broker: str
    folder: Path
    rows: int
    bytes: int
    columns: str

    @property
    def file(self) -> Path:
        """The records, one a line."""
        return self.folder / "records.json"

    @property
    def partitioning(self) -> str:
        """What the table that is filled from Kafka is partitioned by, if anything."""
        return "tenant" if self.shape == "partitions" else ""

    def from_kafka(
        self,
        table: HadoopTable,
        *,
        bounded: bool = True,
        source_tuning: Mapping[str, str] | None = None,
        sink_tuning: Mapping[str, str] | None = None,
    ) -> str:
        """Returns the script that copies the topic into the table."""
        source = sql.kafka_options(self.broker, self.folder.name, bounded=bounded)
        source.update(source_tuning or {})
        return self._script(source, table, sink_tuning or {}, self.partitioning)

    def from_file(self, table: HadoopTable) -> str:
        """Returns the script that copies the file into the table, unpartitioned."""
        source = {"connector": "filesystem", "path": str(self.file), "format": "json"}
        return self._script(source, table, {}, "")

    def _script(
        self, source: dict[str, str], table: HadoopTable, tuning: Mapping[str, str], partition: str
    ) -> str:
        sink = {**table.options(), "write.parquet.compression-codec": "zstd", **tuning}
        return (
            "SET 'execution.runtime-mode' = 'streaming';\n"
            f"SET 'execution.checkpointing.interval' = '{INTERVAL_SECONDS} s';\n"
            + sql.create_table("records", self.columns, source)
            + sql.create_table(table.name, self.columns, sink, partition)
            + f"INSERT INTO {table.name} SELECT * FROM records;\n"
        )


def table_in(folder: Path) -> HadoopTable:
    """Returns the table that a run in the folder writes."""
    return HadoopTable("landed", (folder / "warehouse").as_uri())


def version(*patterns: str) -> str:
    """Returns a short hash of some files under bench/, which names the inputs that they make."""
    paths = sorted(path for pattern in patterns for path in (REPO / "bench").glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]


def prepare(broker: Kafka, store: Path, shape: str, rows: int) -> Input:
    """Returns `rows` records or 3 GB, whichever is less, generating them if the store has none."""
    topic = f"{shape}-{rows}-{version('gen/*.go')}"
    folder = store / topic
    summary = folder / "summary.json"
    if not (summary.exists() and topic in broker.topics()):
        print(f"generating {topic}", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        summary.unlink(missing_ok=True)
        if topic in broker.topics():
            broker.delete_topic(topic)
        broker.create_topic(topic, TOPIC_PARTITIONS)
        flags = [f"-shape={shape}", f"-rows={rows}", f"-broker={broker.address}", f"-topic={topic}"]
        command = [str(go_build("./bench/gen", store)), *flags, "-file=records.json"]
        summary.write_bytes(subprocess.check_output(command, cwd=folder))
        os.sync()  # Or else the first engine would share the disk with the write-back.
    return Input(shape, broker.address, folder, **json.loads(summary.read_text()))
