"""Prints figures and targets, as Markdown."""

from sidebyside.measure import Result


def results(rows: int, *runs: Result) -> None:
    """Prints the runs side by side, and fails unless each wrote the same `rows` rows."""
    lines = [["Engine", "Rows/CPU-s", "Rows/s", "CPU-s", "Peak MB", "Written MB", "Files", "Notes"]]
    lines += [_cells(run) for run in runs]
    table(lines)

    held = {(run.contents.rows, run.contents.digest) for run in runs}
    if held != {(rows, runs[0].contents.digest)}:
        found = "; ".join(f"{run.engine}: {run.contents}" for run in runs)
        raise RuntimeError(f"want the same {rows} rows from every engine, got {found}")
    if len(runs) > 1:
        print(f"- The outputs hold the same {rows:,} rows.")


def table(lines: list[list[str]]) -> None:
    """Prints a table whose first line is the heading."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines[0], ["-" * width for width in widths], *lines[1:]:
        print("|", " | ".join(c.ljust(w) for c, w in zip(line, widths, strict=True)), "|")
    print()


def at_least(what: str, value: float, target: float) -> None:
    """Prints a figure that should reach the target."""
    _verdict(what, value, f"at least {target:g}", value >= target)


def at_most(what: str, value: float, target: float) -> None:
    """Prints a figure that should stay within the target."""
    _verdict(what, value, f"at most {target:g}", value <= target)


def _verdict(what: str, value: float, target: str, met: bool) -> None:
    print(f"- {what}: {value:.3f} (target {target}): {'met' if met else 'MISSED'}", flush=True)


def _cells(run: Result) -> list[str]:
    used, wrote = run.usage, run.contents
    return [
        run.engine,
        f"{wrote.rows / used.cpu_seconds:,.0f}",
        f"{wrote.rows / used.seconds:,.0f}",
        f"{used.cpu_seconds:.2f}",
        f"{used.peak_bytes / 1e6:,.0f}" if used.peak_bytes else "",
        f"{wrote.size / 1e6:,.1f}",
        f"{wrote.files:,}",
        run.note,
    ]
