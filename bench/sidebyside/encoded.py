"""The same rows in each format, in files or in a topic. They are kept between runs."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from peers import sql
from peers.frazil import go_build
from peers.kafka import Kafka
from sidebyside.workload import TOPIC_PARTITIONS

PROTO = Path(__file__).with_name("event.proto")
KAFKA_ONLY = ("avro-confluent", "protobuf")
ROWS_PER_UPDATE = 4  # In debezium-json.

# The generator's `events`, made flat so that every format can hold them.
_COLUMNS = (
    "event_id STRING, session STRING, event_type STRING, event_time TIMESTAMP(3), "
    "account_id BIGINT, country STRING, premium BOOLEAN, url STRING, referrer STRING, "
    "load_ms INT, amount DECIMAL(10, 2), os STRING"
)
_FLATTENED = (
    "event_id, session, event_type, event_time, account.id, account.country, account.premium, "
    "page.url, page.referrer, page.load_ms, amount, labels['os']"
)
_OTHER_COLUMNS = {
    "raw": "line STRING",
    "protobuf": _COLUMNS.replace("TIMESTAMP(3)", "STRING").replace("DECIMAL(10, 2)", "DOUBLE"),
}
_DEBEZIUM_EVENT = (
    b'{"before":%b,"after":%b,"source":{"version":"3.1.0.Final","connector":"postgresql",'
    b'"name":"shop","ts_ms":1772323200000,"snapshot":"false","db":"shop","schema":"public",'
    b'"table":"events","txId":771,"lsn":24023128},"op":"%b","ts_ms":1772323200123}\n'
)


@dataclass(frozen=True)
class Source:
    """A table of the rows."""

    columns: str
    options: dict[str, str]


@dataclass(frozen=True)
class Encoded:
    """Makes each input when it is first asked for. `broker` is called only for a topic."""

    folder: Path
    rows: int
    frazil: Path
    scratch: Path
    registry: str
    broker: Callable[[], Kafka]

    def files(self, format: str) -> Source:
        """Returns the rows as files. Those of `raw` are the lines of `json`."""
        stored = "json" if format == "raw" else format
        write = {"json": self._flatten, "debezium-json": self._wrap}.get(stored, self._convert)
        folder = self.folder / stored
        self._once(stored, lambda: write(folder))
        return Source(_OTHER_COLUMNS.get(format, _COLUMNS), _files(folder, format))

    def topic(self, format: str) -> Source:
        """Returns the rows as a topic."""
        name = f"{format}-{self.folder.name}"
        own = {
            "avro-confluent": {"url": self.registry, "subject": "events-value"},
            "protobuf": {"message-class-name": "bench.Event", "descriptor-file": str(PROTO)},
        }.get(format, {})
        columns = _OTHER_COLUMNS.get(format, _COLUMNS)
        if name not in self.broker().topics():
            (self.folder / f"{format}-topic.done").unlink(missing_ok=True)
        self._once(f"{format}-topic", lambda: self._produce(name, format, columns, own))
        options = sql.kafka_options(self.broker().address, name, bounded=True) | {"format": format}
        return Source(columns, options | {f"{format}.{key}": value for key, value in own.items()})

    def _once(self, name: str, make: Callable[[], None]) -> None:
        done = self.folder / f"{name}.done"
        if not done.exists():
            print(f"generating {name}", file=sys.stderr)
            shutil.rmtree(self.folder / name, ignore_errors=True)
            make()
            done.touch()

    def _flatten(self, folder: Path) -> None:
        events = self.scratch / "events.json"
        flags = ["-shape=events", f"-rows={self.rows}", f"-bytes={1 << 62}", f"-file={events}"]
        summary = subprocess.check_output([go_build("./bench/gen", self.scratch), *flags])
        nested = Source(json.loads(summary)["columns"], _files(events, "json"))
        self._copy(nested, _FLATTENED, folder, {"json.encode.decimal-as-plain-number": "true"})
        events.unlink()

    def _convert(self, folder: Path) -> None:
        self._copy(self.files("json"), "*", folder, {})

    def _copy(self, source: Source, selected: str, folder: Path, options: dict[str, str]) -> None:
        script = (
            "SET 'execution.runtime-mode' = 'batch';\n"
            + sql.create_table("records", source.columns, source.options)
            + sql.create_table("copied", _COLUMNS, _files(folder, folder.name) | options)
            + f"INSERT INTO copied SELECT {selected} FROM records;\n"
        )
        command = [str(self.frazil), "sql", "--home", str(self.scratch / "home"), "-e", script]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise RuntimeError(f"Frazil could not write {folder}: {done.stderr}")

    def _json_files(self) -> list[Path]:
        return sorted(Path(self.files("json").options["path"]).glob("[!._]*"))

    def _wrap(self, folder: Path) -> None:
        """Makes an event of each row. An update replaces the row before it."""
        folder.mkdir()
        updates = cycle([False] * (ROWS_PER_UPDATE - 1) + [True])
        last = b""
        for file in self._json_files():
            with file.open("rb") as lines, (folder / file.name).open("wb") as out:
                for line, update in zip(lines, updates, strict=False):
                    before, op = (last, b"u") if update else (b"null", b"c")
                    last = line.rstrip()
                    out.write(_DEBEZIUM_EVENT % (before, last, op))

    def _produce(self, topic: str, format: str, columns: str, options: dict[str, str]) -> None:
        broker = self.broker()
        if topic in broker.topics():
            broker.delete_topic(topic)
        broker.create_topic(topic, TOPIC_PARTITIONS)
        flags = [f"-format={format}", f"-columns={columns}", f"-options={json.dumps(options)}"]
        flags += [f"-broker={broker.address}", f"-topic={topic}"]
        recode = go_build("./bench/recode", self.scratch)
        subprocess.run([recode, *flags, *self._json_files()], check=True)


def _files(path: Path, format: str) -> dict[str, str]:
    return {"connector": "filesystem", "path": str(path), "format": format}
