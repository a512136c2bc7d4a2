"""Pinned peers, each installed once under FRAZIL_PEERS with its registry's own client."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

KAFKA = "4.4.0"
SEAWEEDFS = "4.18"
ICEBERG = "1.12.0"
SPARK = "4.1.4"
HADOOP = "3.4.2"  # The one that Spark ships with.
# The newest Flink for which both the Kafka connector and the Iceberg runtime can be had.
FLINK = "2.1.3"
FLINK_KAFKA = "5.0.0-2.1"
FLINK_ICEBERG = "1.11.0"
# The Flink whose answers Frazil gives.
FLINK_SQL = "2.2.0"
# Each format's jar is the one nearest to FLINK_SQL that can be had.
FLINK_AVRO = FLINK_PARQUET = "2.2.1"
FLINK_PROTOBUF = "2.2.0"
PROTOBUF = "4.32.1"  # The one that Flink's format is built on.

_LOGGING = ("org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-simple:2.0.17")
_SQLITE = "org.xerial:sqlite-jdbc:3.53.4.0"


def cache() -> Path:
    """Returns the folder that holds the installs, which `interop/python` names."""
    return Path(os.environ["FRAZIL_PEERS"]).resolve()


def kafka() -> Path:
    """Returns the folder of the Kafka broker's jars."""
    return _maven("kafka", f"org.apache.kafka:kafka_2.13:{KAFKA}", *_LOGGING)


def rest_catalog() -> Path:
    """Returns the folder of the jars for Iceberg's REST servlet, which is in its test jar."""
    return _maven(
        "rest-catalog",
        f"org.apache.iceberg:iceberg-core:{ICEBERG}",
        f"org.apache.iceberg:iceberg-core:{ICEBERG}:tests",
        f"org.apache.iceberg:iceberg-aws:{ICEBERG}",
        "org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.15",
        f"org.apache.iceberg:iceberg-aws-bundle:{ICEBERG}",
        _SQLITE,
        *_LOGGING,
    )


def seaweedfs() -> Path:
    """Returns the `weed` program."""
    spec = f"seaweedfs={SEAWEEDFS}"

    def create(folder: Path) -> None:
        channel = ("--override-channels", "--channel", "conda-forge")
        _run("micromamba", "create", "--quiet", "--yes", *channel, "--prefix", folder, spec)

    return _once("seaweedfs", spec, create) / "bin" / "weed"


def spark() -> Path:
    """Returns a folder from which `pyspark` can be imported."""
    return _pypi("spark", f"pyspark=={SPARK}")


def spark_jars() -> Path:
    """Returns the folder of the jars that let Spark read Iceberg, on S3 too."""
    return _maven(
        "spark-jars",
        f"org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:{ICEBERG}",
        f"org.apache.hadoop:hadoop-aws:{HADOOP}",
        _SQLITE,
    )


def flink() -> list[Path]:
    """Returns the folders of Flink's own jars, and of its Kafka and Iceberg connectors."""
    lib = _pypi("flink", f"apache-flink-libraries=={FLINK}") / "pyflink" / "lib"
    return [lib, flink_connectors()]


def flink_connectors() -> Path:
    """Returns the folder of the jars of Flink's Kafka and Iceberg connectors, and of Hadoop."""
    return _maven(
        "flink-connectors",
        f"org.apache.flink:flink-connector-kafka:{FLINK_KAFKA}",
        f"org.apache.iceberg:iceberg-flink-runtime-2.1:{FLINK_ICEBERG}",
        f"org.apache.hadoop:hadoop-client-api:{HADOOP}",
        f"org.apache.hadoop:hadoop-client-runtime:{HADOOP}",
    )


def flink_sql() -> Path:
    """Returns the folder of the jars of the Flink that records conformance cases."""
    return _pypi("flink-sql", f"apache-flink-libraries=={FLINK_SQL}") / "pyflink" / "lib"


def flink_formats() -> Path:
    """Returns the folder of the jars of Flink's binary formats."""
    return _maven(
        "flink-formats",
        f"org.apache.flink:flink-sql-avro:{FLINK_AVRO}",
        f"org.apache.flink:flink-parquet:{FLINK_PARQUET}",
        f"org.apache.flink:flink-protobuf:{FLINK_PROTOBUF}",
        f"com.google.protobuf:protobuf-java:{PROTOBUF}",
    )


def protoc() -> Path:
    """Returns the protobuf compiler."""
    machine = {"aarch64": "aarch_64"}.get(platform.machine(), platform.machine())
    folder = _maven("protoc", f"com.google.protobuf:protoc:{PROTOBUF}:linux-{machine}:exe")
    [program] = folder.glob("*.exe")
    program.chmod(0o755)
    return program


def _pypi(name: str, requirement: str) -> Path:
    def create(folder: Path) -> None:
        _run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, requirement)

    return _once(name, requirement, create)


def _maven(name: str, *artifacts: str) -> Path:
    """Copies artifacts, each GROUP:NAME:VERSION[:CLASSIFIER[:TYPE]], and what they need."""
    tags = ("groupId", "artifactId", "version", "classifier", "type")
    dependencies = "".join(
        "<dependency>"
        + "".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, artifact.split(":"), strict=False))
        + "</dependency>"
        for artifact in artifacts
    )
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>peers</groupId>"
        f"<artifactId>{name}</artifactId><version>1</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )

    def create(folder: Path) -> None:
        folder.mkdir()
        (folder / "pom.xml").write_text(pom)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        _run("mvn", "-B", "-q", "-f", folder / "pom.xml", goal, f"-DoutputDirectory={folder}")

    return _once(name, pom, create)


def _once(name: str, pins: str, create: Callable[[Path], None]) -> Path:
    """Returns a folder that `create` has filled. New pins give a new folder."""
    folder = cache() / f"{name}-{hashlib.sha256(pins.encode()).hexdigest()[:8]}"
    complete = folder / ".complete"
    with (cache() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"installing {name} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            create(folder)
            complete.touch()
    return folder


def _run(*command: str | Path) -> None:
    subprocess.run(command, stdout=sys.stderr, check=True)
