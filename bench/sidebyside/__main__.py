"""The benchmark's command line, and its four pieces."""

import argparse
import fcntl
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from peers import frazil, install, kafka
from peers.process import interrupt_on_sigterm
from sidebyside import engines, flink, formats, report, workload
from sidebyside.measure import Result
from sidebyside.workload import INTERVAL_SECONDS, SHAPES, Input


@dataclass
class Bench:
    """One invocation. `store` outlives it, and `scratch` does not."""

    args: argparse.Namespace
    broker: kafka.Kafka
    store: Path
    scratch: Path
    results: dict[Input, Result] = field(default_factory=dict)

    @cached_property
    def frazil(self) -> engines.Frazil:
        """Frazil, built on first use."""
        return engines.Frazil(frazil.build(self.scratch), self.scratch / "run", self.args.repeat)

    def input(self, shape: str, rows: int) -> Input:
        """Returns an input from the store."""
        return workload.prepare(self.broker, self.store, shape, rows)

    def ours(self, data: Input) -> Result:
        """Returns Frazil's run from the topic, which two pieces share."""
        if data not in self.results:
            self.results[data] = self.frazil.run(data.from_kafka)
        return self.results[data]

    def from_kafka(self, data: Input) -> None:
        """Frazil against Flink, whose best run counts for each target."""
        only = self.args.only
        ours = [] if only == "flink" else [self.ours(data)]
        theirs = (
            flink.earlier(data)
            if only == "frazil"
            else flink.run(data, self.scratch, self.args.flink_heap)
        )
        report.results(data.rows, *ours, *theirs)
        if not (ours and theirs):
            return

        def ratio(cost: Callable[[Result], float]) -> float:
            return cost(ours[0]) / min(map(cost, theirs))

        print(f"- Rows per second, Frazil / Flink: {1 / ratio(lambda r: r.usage.seconds):.3f}")
        cpu = ratio(lambda r: r.usage.cpu_seconds)
        report.at_least("Rows per CPU-second, Frazil / Flink", 1 / cpu, 5)
        report.at_most("Peak memory, Frazil / Flink", ratio(lambda r: r.usage.peak_bytes), 1 / 8)
        report.at_most("Bytes written, Frazil / Flink", ratio(lambda r: r.contents.size), 1.15)

    def from_file(self, data: Input) -> None:
        """Frazil on one core against DuckDB on one thread, and against itself on two."""
        one = self.frazil.run(data.from_file, one_core=True)
        two = self.frazil.run(data.from_file)
        duck = engines.duckdb_copy(data, self.frazil.files()[0], self.scratch, self.args.repeat)
        report.results(data.rows, two, one, duck)
        cpu = one.usage.cpu_seconds / duck.usage.cpu_seconds
        report.at_most("CPU from a file, Frazil on one core / DuckDB", cpu, 1)
        report.at_least("Speed-up from the second core", one.usage.seconds / two.usage.seconds, 1.8)

    def latency(self, data: Input) -> None:
        """The time to the first commit, with the whole topic waiting."""
        late = self.frazil.seconds_to_first_row(data) - INTERVAL_SECONDS
        report.at_most("Seconds from the first interval's end to the first row", late, 1)

    def memory(self, data: Input) -> None:
        """Peak memory over the whole input against a tenth of it."""
        tenth = self.input(data.shape, max(data.rows // 10, 1))
        small, large = (self.ours(d).usage.peak_bytes for d in (tenth, data))
        what = f"Peak memory, all the input / a tenth ({large / 1e6:.0f} / {small / 1e6:.0f} MB)"
        report.at_most(what, large / small, 1.25)

    def write_scripts(self, data: Input) -> None:
        """Leaves the input's scripts where they can be run by hand."""
        table = workload.table_in(self.scratch / data.shape)
        for name, script in ("kafka", data.from_kafka(table)), ("file", data.from_file(table)):
            path = data.folder / f"{name}.sql"
            path.write_text(script)
            print(f"-- {path}\n{script}")
        print(f"Before each run, remove {self.scratch / data.shape} and Frazil's home.")


PIECES = {
    "kafka": Bench.from_kafka,
    "file": Bench.from_file,
    "latency": Bench.latency,
    "memory": Bench.memory,
}


def parse_arguments() -> argparse.Namespace:
    """Reads the command line."""
    about = "Frazil beside Flink and DuckDB. For decoding alone, see bench/run formats --help."
    parser = argparse.ArgumentParser("bench/run", description=about)
    add = parser.add_argument
    add("shapes", nargs="*", metavar="SHAPE", help=f"{', '.join(SHAPES)} (default: all)")
    add("--rows", type=int, default=10_000_000, help="rows of input, which also stops at 3 GB")
    add("--piece", choices=PIECES, action="append", help="may be repeated (default: all)")
    add("--only", choices=("frazil", "flink"), help="with frazil, Flink's last result is shown")
    add("--repeat", type=int, default=3, help="runs of Frazil and DuckDB; the median counts")
    add("--flink-heap", type=int, metavar="MIB", help="(default: the least that is fast)")
    add("--serve", action="store_true", help="print the scripts and keep the broker up")
    args = parser.parse_args()
    if unknown := set(args.shapes) - set(SHAPES):
        parser.error(f"no shape {', '.join(sorted(unknown))}; choose from {', '.join(SHAPES)}")
    if min(args.rows, args.repeat) < 1:
        parser.error("--rows and --repeat must be at least 1")
    if args.only == "flink":
        if set(args.piece or ()) - {"kafka"}:
            parser.error("Flink takes part in the kafka piece only")
        args.piece = ["kafka"]
    return args


@contextmanager
def locked(store: Path) -> Iterator[None]:
    """Keeps a second benchmark from starting a broker over the same files."""
    store.mkdir(parents=True, exist_ok=True)
    with (store / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(f"another benchmark is using {store}") from None
        yield


def main() -> None:
    """Runs each chosen piece over each chosen shape."""
    args = parse_arguments()
    store = install.cache() / "bench"
    with (
        locked(store),
        kafka.start(store / "kafka") as broker,
        tempfile.TemporaryDirectory(dir=store, prefix="scratch-") as scratch,
    ):
        bench = Bench(args, broker, store, Path(scratch))
        for shape in args.shapes or SHAPES:
            data = bench.input(shape, args.rows)
            size = f"{data.rows:,} rows of {data.bytes / data.rows:,.0f} bytes"
            print(f"\n## {shape}: {SHAPES[shape]}, {size}", flush=True)
            if args.serve:
                bench.write_scripts(data)
                continue
            for piece in args.piece or PIECES:
                PIECES[piece](bench, data)
        if args.serve:
            print(f"The broker is at {broker.address} until Ctrl-C.", flush=True)
            signal.pause()


if __name__ == "__main__":
    interrupt_on_sigterm()
    try:
        if sys.argv[1:2] == ["formats"]:
            formats.main(sys.argv[2:])
        else:
            main()
    except KeyboardInterrupt:
        sys.exit(130)
    except (RuntimeError, TimeoutError) as error:
        sys.exit(f"bench/run: {error}")
