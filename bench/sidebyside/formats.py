"""`bench/run formats`: what decoding each format costs, in Frazil and in Flink."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from peers import frazil, install, kafka, sql
from sidebyside import engines, flink, registry, report, workload
from sidebyside.encoded import KAFKA_ONLY, PROTO, ROWS_PER_UPDATE, Encoded, Source

FORMATS = ("json", "csv", "raw", "avro", "avro-confluent", "protobuf", "parquet", "debezium-json")
TARGET = 5

# Confluent's registry client is not on Maven Central, so Flink reads the same values without the
# schema id, which is less work.
_FLINK_READS = {"avro-confluent": "avro"}
_FRAZILS_OWN_OPTION = "protobuf.descriptor-file"


@dataclass(frozen=True)
class Costs:
    """CPU seconds for one row."""

    format: str
    ours: float
    theirs: float
    note: str

    def cells(self) -> list[str]:
        """Returns the format's line of the table."""
        return [
            self.format,
            "Kafka" if self.format in KAFKA_ONLY else "files",
            *(f"{cost * 1e9:,.0f}" for cost in (self.ours, self.theirs)),
            *(f"{1 / cost:,.0f}" for cost in (self.ours, self.theirs)),
            self.note,
        ]


@dataclass
class Bench:
    """One invocation."""

    inputs: Encoded
    frazil: engines.Frazil
    heap: int

    @cached_property
    def class_path(self) -> list[Path]:
        """Flink, with its Kafka connector, Hadoop, its formats, and the class of the message."""
        jars = [install.flink_sql(), install.flink_connectors(), install.flink_formats()]
        classes = self.inputs.scratch / "classes"
        classes.mkdir()
        flags = [f"--proto_path={PROTO.parent}", f"--java_out={classes}"]
        subprocess.run([install.protoc(), *flags, PROTO], check=True)
        flink.compile_runner(jars, classes, *classes.rglob("*.java"))
        return [*jars, classes]

    def measure(self, format: str) -> Costs:
        """Runs both engines, and fails unless each gave its sink every row."""
        find = self.inputs.topic if format in KAFKA_ONLY else self.inputs.files
        ours, theirs = find(format), find(_FLINK_READS.get(format, format))
        os.sync()  # Or else the first engine would share the disk with the write-back.
        print(f"measuring {format}", file=sys.stderr)
        runs = self.frazil.runs(lambda _: _script(ours))
        job = self._run_flink(theirs)
        rows = self.inputs.rows
        # Flink decodes the former row of an update too, but drops it before the blackhole.
        retracted = rows // ROWS_PER_UPDATE if format == "debezium-json" else 0
        want, got = (rows + retracted, rows), (self.frazil.rows_committed(), job.rows)
        if got != want:
            raise RuntimeError(f"{format}: want {want} rows from Frazil and Flink, got {got}")
        note = f"{job.share_in_gc:.0%} of Flink's time in GC"
        if format in _FLINK_READS:
            note += f"; Flink reads plain {_FLINK_READS[format]}"
        median = runs[len(runs) // 2]
        return Costs(format, median.cpu_seconds / rows, job.usage.cpu_seconds / rows, note)

    def _run_flink(self, source: Source) -> flink.Job:
        options = {k: v for k, v in source.options.items() if k != _FRAZILS_OWN_OPTION}
        if options["connector"] == "kafka":
            options |= flink.SOURCE_TUNING
        script = _script(Source(source.columns, options))
        with tempfile.TemporaryDirectory(dir=self.inputs.scratch) as folder:
            job = flink.warm_job(lambda _: script, self.class_path, Path(folder), self.heap)
        if job is None:
            raise RuntimeError("Flink ran out of memory; raise --flink-heap")
        return job


def _script(source: Source) -> str:
    return (
        "SET 'execution.runtime-mode' = 'streaming';\n"
        + sql.create_table("records", source.columns, source.options)
        + sql.create_table("discarded", source.columns, {"connector": "blackhole"})
        + "INSERT INTO discarded SELECT * FROM records;\n"
    )


def _parse(arguments: list[str]) -> argparse.Namespace:
    about = "The CPU time of decoding each format, in Frazil and in Flink."
    parser = argparse.ArgumentParser("bench/run formats", description=about)
    add = parser.add_argument
    add("formats", nargs="*", metavar="FORMAT", help=f"{', '.join(FORMATS)} (default: all)")
    add("--rows", type=int, default=4_000_000, help="rows of input")
    add("--repeat", type=int, default=3, help="runs of Frazil; the median counts")
    add("--flink-heap", type=int, default=2048, metavar="MIB")
    args = parser.parse_args(arguments)
    if unknown := set(args.formats) - set(FORMATS):
        parser.error(f"no format {', '.join(sorted(unknown))}; choose from {', '.join(FORMATS)}")
    if min(args.rows, args.repeat) < 1:
        parser.error("--rows and --repeat must be at least 1")
    return args


def main(arguments: list[str]) -> None:
    """Measures the chosen formats and prints the report."""
    args = _parse(arguments)
    store = install.cache() / "bench" / "formats"
    version = workload.version("*/*.go", "sidebyside/encoded.py", "sidebyside/*.proto")
    folder = store / f"{args.rows}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=store)))
        url = stack.enter_context(registry.serve(folder / "schema.json"))
        broker = cache(lambda: stack.enter_context(kafka.start(store / "kafka")))
        binary = frazil.build(scratch)
        bench = Bench(
            Encoded(folder, args.rows, binary, scratch, url, broker),
            engines.Frazil(binary, scratch / "run", args.repeat),
            args.flink_heap,
        )
        costs = [bench.measure(format) for format in args.formats or FORMATS]

    print(f"\n## formats: {args.rows:,} rows, beside Flink {install.FLINK_SQL}")
    figures = [f"{who} {what}" for what in ("ns/row", "rows/CPU-s") for who in ("Frazil", "Flink")]
    report.table([["Format", "From", *figures, "Notes"], *(cost.cells() for cost in costs)])
    print(f"- Both engines gave their sinks all {args.rows:,} rows of each format.")
    for cost in costs:
        what = f"Rows per CPU-second of {cost.format}, Frazil / Flink"
        report.at_least(what, cost.theirs / cost.ours, TARGET)
