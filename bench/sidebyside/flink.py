"""Runs the script on Flink, tuned in Flink's favour."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from peers import install, sql
from peers.process import HOST, classpath, java
from sidebyside import measure
from sidebyside.measure import Contents, Result, Usage
from sidebyside.workload import PARALLELISM, Input, table_in

HEAPS = (256, 512, 1024, 2048, 4096, 8192)  # MiB
WORTHWHILE_SAVING = 0.05  # The share of CPU for which a heap is worth doubling.

_SETTINGS = {
    "parallelism.default": str(PARALLELISM),
    "pipeline.object-reuse": "true",
    "restart-strategy.type": "none",
    # The older sink loses a writer's last files if a checkpoint falls between two writers' ends.
    "table.exec.iceberg.use-v2-sink": "true",
    "metrics.reporter.rows.factory.class": "SinkRows",
    "taskmanager.memory.network.min": "16m",
    "taskmanager.memory.network.max": "16m",
    "rest.address": HOST,
    "rest.bind-address": HOST,
    "jobmanager.bind-host": HOST,
    "taskmanager.bind-host": HOST,
    "taskmanager.host": HOST,
}
SOURCE_TUNING = {
    "properties.max.partition.fetch.bytes": str(4 << 20),
    "properties.max.poll.records": "10000",
    "properties.receive.buffer.bytes": str(4 << 20),
    "properties.enable.metrics.push": "false",
}
_JVM = (
    "-XX:+UseParallelGC",
    "-XX:MetaspaceSize=512m",  # Spares it the full collections that loading classes would cause.
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:GCTimeLimit=50",  # With the next, ends a JVM that does little but collect.
    "-XX:GCHeapFreeLimit=10",
    *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "nio", "util")),
)
_CORE_SITE = (
    "<configuration><property><name>fs.file.impl</name><value>PlainFiles</value></property>"
    "</configuration>"
)
_OUT_OF_MEMORY = 3  # The exit status that ExitOnOutOfMemoryError gives.


@dataclass(frozen=True)
class Job:
    """A timed job. `rows` counts those that reached a sink's writer."""

    folder: Path
    usage: Usage
    share_in_gc: float
    rows: int


def run(data: Input, scratch: Path, heap: int | None) -> list[Result]:
    """Measures Flink in each distribution mode that applies, and keeps that for `earlier`."""
    compile_runner(install.flink(), scratch)
    results: list[Result] = []
    for mode in ("hash", "none") if data.partitioning else ("none",):
        if heap is None:
            results += _grow_heap(data, scratch, mode)
        elif result := _measure(data, scratch, mode, heap):
            results.append(result)
    if not results:
        raise RuntimeError("Flink ran out of memory")
    (data.folder / "flink.json").write_text(json.dumps([asdict(result) for result in results]))
    return results


def earlier(data: Input) -> list[Result]:
    """Returns Flink's last results on this input, if it has any."""
    path = data.folder / "flink.json"
    return [
        Result(r["engine"], Usage(**r["usage"]), Contents(**r["contents"]), r["note"] + " (saved)")
        for r in (json.loads(path.read_text()) if path.exists() else [])
    ]


def _grow_heap(data: Input, scratch: Path, mode: str) -> list[Result]:
    """Returns the runs with the least heap that is not worth doubling, and with twice that."""
    found = data.folder / f"flink-heap-{mode}"
    least = int(found.read_text()) if found.exists() else 0
    runs: list[Result] = []
    for heap in (heap for heap in HEAPS if heap >= least):
        if result := _measure(data, scratch, mode, heap):
            runs = [*runs[-1:], result]
            cpu = [run.usage.cpu_seconds for run in runs]
            if len(runs) == 2 and cpu[1] > cpu[0] * (1 - WORTHWHILE_SAVING):
                break
            found.write_text(str(heap))
    return runs


def _measure(data: Input, scratch: Path, mode: str, heap: int) -> Result | None:
    """Measures one way to fill the table. None means out of memory."""
    print(f"Flink: distribution {mode}, {heap} MiB of heap", file=sys.stderr)
    sink = {"write.parquet.compression-level": "1", "write.distribution-mode": mode}

    def script(folder: Path) -> str:
        return data.from_kafka(table_in(folder), source_tuning=SOURCE_TUNING, sink_tuning=sink)

    with tempfile.TemporaryDirectory(dir=scratch) as name:
        job = warm_job(script, [*install.flink(), scratch], Path(name), heap)
        if job is None:
            return None
        contents = measure.contents(measure.live_files(table_in(job.folder)))
    note = f"{heap} MiB heap, {job.share_in_gc:.0%} in GC, distribution {mode}"
    return Result(f"Flink {install.FLINK}", job.usage, contents, note)


def compile_runner(jars: Sequence[Path], classes: Path, *more_sources: Path) -> None:
    """Fills `classes` with what `warm_job` needs on its class path beside the jars."""
    sources = [*Path(__file__).parent.glob("*.java"), *more_sources]
    javac = ["javac", "-proc:none", "-cp", classpath(*jars), "-d", str(classes)]
    subprocess.run([*javac, *sources], check=True)
    (classes / "core-site.xml").write_text(_CORE_SITE)
    services = classes / "META-INF" / "services"
    services.mkdir(parents=True, exist_ok=True)
    (services / "org.apache.flink.metrics.reporter.MetricReporterFactory").write_text("SinkRows")


def warm_job(
    script: Callable[[Path], str], class_path: Sequence[Path], folder: Path, heap: int
) -> Job | None:
    """Runs a job twice in one JVM and measures the second. None means out of memory.

    `script` is given a new folder for each run.
    """
    warm_up, timed = (_write_script(script, folder / job) for job in ("warm-up", "timed"))
    sizes = (f"-Xms{heap}m", f"-Xmx{heap}m")
    jvm = [*java(*class_path), *_JVM, *sizes, f"-Djava.io.tmpdir={folder}"]
    with measure.metered([*jvm, "FlinkJobs", warm_up, timed], folder) as child:
        status = child.process.wait()
    if status == _OUT_OF_MEMORY:
        return None
    if status:
        raise RuntimeError(f"Flink failed; {child.tail()}")
    job = json.loads(Path(f"{timed}.json").read_text())
    used = Usage(job["seconds"], job["cpu_seconds"], measure.usage(folder).peak_bytes)
    return Job(timed.parent, used, job["gc_seconds"] / used.seconds, job["rows"])


def _write_script(script: Callable[[Path], str], folder: Path) -> Path:
    settings = _SETTINGS | {"execution.checkpointing.dir": (folder / "checkpoints").as_uri()}
    folder.mkdir()
    path = folder / "job.sql"
    path.write_text(
        "".join(f"SET {sql.quote(key)} = {sql.quote(value)};\n" for key, value in settings.items())
        + script(folder)
    )
    return path
