"""A local Spark session with the Iceberg runtime."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from peers import install
from peers.process import HOST, classpath
from peers.s3 import ACCESS_KEY, REGION, S3, SECRET_KEY
from peers.tables import CATALOG, DATABASE, Table

_S3A = "org.apache.hadoop.fs.s3a"


@contextmanager
def start(folder: Path, s3: S3) -> Iterator[Any]:
    """Yields a SparkSession, whose JVM ends with this process."""
    packages = install.spark()
    sys.path.append(str(packages))
    os.environ.update(SPARK_HOME=str(packages / "pyspark"), SPARK_LOCAL_IP=HOST)
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.driver.extraClassPath": classpath(install.spark_jars()),
        "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.hadoop.fs.s3.impl": f"{_S3A}.S3AFileSystem",
        "spark.hadoop.fs.s3a.aws.credentials.provider": f"{_S3A}.SimpleAWSCredentialsProvider",
        "spark.hadoop.fs.s3a.access.key": ACCESS_KEY,
        "spark.hadoop.fs.s3a.secret.key": SECRET_KEY,
        "spark.hadoop.fs.s3a.endpoint": s3.endpoint,
        "spark.hadoop.fs.s3a.endpoint.region": REGION,
        "spark.hadoop.fs.s3a.path.style.access": "true",
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    try:
        yield session
    finally:
        session.stop()


def session_over(spark: Any, table: Table) -> Any:
    """Returns a new session whose current database is the table's."""
    properties = table.catalog() | {
        "cache-enabled": "false",
        "io-impl": "org.apache.iceberg.hadoop.HadoopFileIO",
    }
    session = spark.newSession()
    session.conf.set(f"spark.sql.catalog.{CATALOG}", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in properties.items():
        session.conf.set(f"spark.sql.catalog.{CATALOG}.{key}", value)
    session.sql(f"USE {CATALOG}.{DATABASE}")
    return session
