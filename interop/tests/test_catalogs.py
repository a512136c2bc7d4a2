"""Every kind of catalog, shared with other engines."""

import pyarrow as pa
import pytest
from botocore.exceptions import ClientError

from harness import COLUMNS, ids, pipeline, records
from peers import sql
from peers.s3 import BUCKET
from peers.spark import session_over
from peers.tables import CATALOG, DATABASE, EmbeddedTable, RestTable


def test_s3_server_honours_if_none_match(s3):
    """Without this, the tests of commits on S3 would prove nothing."""
    client = s3.client()
    client.put_object(Bucket=BUCKET, Key="once", Body=b"first", IfNoneMatch="*")

    with pytest.raises(ClientError, match="PreconditionFailed"):
        client.put_object(Bucket=BUCKET, Key="once", Body=b"second", IfNoneMatch="*")

    assert client.get_object(Bucket=BUCKET, Key="once")["Body"].read() == b"first"


def test_second_run_adds_only_new_rows(frazil, kafka, topic, bounded, any_table, reader):
    for batch in range(100), range(100, 250), ():
        kafka.send(topic, records(batch))
        frazil.run(pipeline(bounded, any_table))

    assert reader.scan(any_table).rows == [{"id": i, "data": f"row {i}"} for i in range(250)]
    count = f"SELECT COUNT(*) AS n FROM {any_table.name}"
    declared = sql.create_table(any_table.name, COLUMNS, any_table.options())
    assert frazil.query(declared + count) == [{"n": 250}]


@pytest.mark.parametrize("catalog", ["embedded", "rest"])
def test_pyiceberg_appends_between_runs(frazil, kafka, topic, bounded, s3, rest, catalog):
    table = {
        "embedded": EmbeddedTable(topic, frazil.home),
        "rest": RestTable(topic, rest, io=s3.properties()),
    }[catalog]
    kafka.send(topic, records(range(100)))
    frazil.run(pipeline(bounded, table))

    table.load().append(pa.table({"id": [100], "data": ["theirs"]}))
    kafka.send(topic, records(range(101, 200)))
    frazil.run(pipeline(bounded, table))

    assert ids(table) == list(range(200))
    declared = sql.create_table(table.name, COLUMNS, table.options())
    theirs = frazil.query(f"{declared} SELECT * FROM {table.name} WHERE id = 100")
    assert theirs == [{"id": 100, "data": "theirs"}]


def test_create_catalog_over_rest(frazil, kafka, topic, bounded, s3, rest):
    kafka.send(topic, records(range(100)))

    frazil.run(
        sql.create_table("source", COLUMNS, bounded)
        + f"""
        CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '{rest}');
        CREATE DATABASE IF NOT EXISTS lake.{DATABASE};
        CREATE TABLE lake.{DATABASE}.{topic} ({COLUMNS});
        INSERT INTO lake.{DATABASE}.{topic} SELECT * FROM source;
        """
    )

    assert ids(RestTable(topic, rest, io=s3.properties())) == list(range(100))


@pytest.mark.spark
@pytest.mark.parametrize("version", ["2", "3"])
def test_resumes_after_spark_compacts_and_expires(
    frazil, kafka, topic, bounded, any_table, spark, version
):
    script = pipeline(bounded, any_table, properties={"format-version": version})
    for start in 0, 100, 200:
        kafka.send(topic, records(range(start, start + 100)))
        frazil.run(script)
    session = session_over(spark, any_table)
    name = f"table => '{DATABASE}.{any_table.name}'"
    for call in (
        f"rewrite_data_files({name}, options => map('rewrite-all', 'true'))",
        f"expire_snapshots({name}, older_than => TIMESTAMP '2200-01-01', retain_last => 1)",
    ):
        session.sql(f"CALL {CATALOG}.system.{call}").collect()
    [only] = any_table.load().snapshots()
    assert only.summary["frazil.checkpoint"] is None

    kafka.send(topic, records(range(300, 310)))
    frazil.run(script)

    assert ids(any_table) == list(range(310))
    assert sorted(row.id for row in session.table(any_table.name).collect()) == list(range(310))
