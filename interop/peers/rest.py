"""Iceberg's Java REST catalog, over SQLite, with its warehouse on S3."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peers import install
from peers.process import HOST, free_ports, java, listening, spawn
from peers.s3 import BUCKET, S3


@contextmanager
def start(folder: Path, s3: S3) -> Iterator[str]:
    """Runs the catalog and yields its URI."""
    [port] = free_ports(1)
    folder.mkdir(parents=True, exist_ok=True)
    properties = s3.properties() | {
        "uri": f"jdbc:sqlite:{folder}/catalog.db",
        "clients": "1",
        "warehouse": f"s3://{BUCKET}/rest",
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
    }
    command: list[str | Path] = [
        *java(install.rest_catalog()),
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        Path(__file__).with_name("RestCatalog.java"),
        str(port),
        *(f"{key}={value}" for key, value in properties.items()),
    ]
    with spawn(command, folder / "rest.log") as child:
        child.wait_until("the REST catalog listened", lambda: listening(port))
        yield f"http://{HOST}:{port}"
