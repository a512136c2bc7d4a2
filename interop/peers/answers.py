"""Asks real Flink for its answers: to conformance cases, or to random expressions."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import REPO, install
from peers.frazil import go_build
from peers.process import classpath, java

# The jobs are tiny, so starting fast matters more than running fast.
_JVM = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-Xlog:disable",  # It would write among the answers.
    "-Xss8m",
    "-Xmn512m",
)


def main(piece: str, arguments: list[str]) -> int:
    """Runs a piece of `interop/run`, and returns its exit status."""
    jars = install.flink_sql()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = [REPO / "conformance" / "Record.java"]
        if piece == "expressions":
            sources.append(REPO / "interop" / "expressions" / "Evaluate.java")
        javac = ["javac", "-proc:none", "-cp", classpath(jars), "-d", scratch]
        subprocess.run([*javac, *sources], check=True)
        flink = [*java(jars, folder), *_JVM, f"-Djava.io.tmpdir={folder}"]
        if piece == "cases":
            command = [*flink, "Record", *(arguments or ["conformance"])]
        else:
            answers = install.cache() / f"answers-{install.FLINK_SQL}"
            compare = str(go_build("./interop/expressions", folder))
            command = [compare, "-cache", str(answers), *arguments, "--", *flink, "Evaluate"]
        return subprocess.run(command, env=os.environ | {"LC_ALL": "C.UTF-8"}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
