"""SeaweedFS as an S3 server."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3
from botocore.exceptions import ClientError

from peers import install
from peers.process import HOST, free_ports, listening, spawn

BUCKET = "my-bucket"
ACCESS_KEY = "interop"
SECRET_KEY = "s3-test-secret"
REGION = "us-east-1"


@dataclass(frozen=True)
class S3:
    """A running server that has the bucket BUCKET."""

    endpoint: str

    def variables(self) -> dict[str, str]:
        """Returns the usual AWS variables, which lead an SDK here and nowhere else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def properties(self) -> dict[str, str]:
        """Returns the same as Iceberg's FileIO properties, for Java and for PyIceberg."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
            "s3.path-style-access": "true",
            "s3.region": REGION,
            "client.region": REGION,
        }

    def client(self) -> Any:
        """Returns a boto3 client."""
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name=REGION,
        )


@contextmanager
def start(folder: Path) -> Iterator[S3]:
    """Runs the server. Meanwhile this process and its children have its AWS variables only."""
    names = [
        f"{part}.port{g}" for part in ("master", "volume", "filer", "s3") for g in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "interop", "credentials": keys, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command: list[str | Path] = [
        install.seaweedfs(),
        "server",
        f"-dir={folder}",
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        *(f"-{name}={port}" for name, port in ports.items()),
        "-master.telemetry=false",
        "-master.peers=none",
        "-master.volumeSizeLimitMB=256",
        "-volume.max=64",
        "-filer.localSocket=filer.sock",
        "-s3",
        "-s3.config=s3.json",
        "-s3.localSocket=s3.sock",
        "-s3.port.iceberg=0",
    ]
    s3 = S3(f"http://{HOST}:{ports['s3.port']}")
    with _aws_environment(s3.variables()), spawn(command, folder / "weed.log") as child:
        child.wait_until("SeaweedFS listened", lambda: listening(ports["s3.port"]))
        child.wait_until("SeaweedFS took a write", lambda: _writable(s3))
        yield s3


def _writable(s3: S3) -> bool:
    client = s3.client()
    try:
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket=BUCKET)
        client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
    except ClientError:
        return False
    return True


@contextmanager
def _aws_environment(variables: dict[str, str]) -> Iterator[None]:
    saved = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("AWS_")}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(saved)
