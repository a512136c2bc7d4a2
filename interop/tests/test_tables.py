"""Other engines read every type and transform, and may prune by what the metadata says."""

from datetime import time

import pyarrow as pa
import pytest

import samples
from harness import pipeline
from readers import PyIcebergReader
from samples import LEVELS, NESTED, SCALARS

TRANSFORMS = [
    *(name for name in SCALARS if name not in ("single", "dbl", "fixed")),
    *(f"bucket(4, {name})" for name in SCALARS if name not in ("flag", "single", "dbl")),
    *(f"truncate(1000, {name})" for name in ("small", "num", "big", "dec9", "dec38")),
    "truncate(2, label)",
    "truncate(3, payload)",
    *(f"{unit}({name})" for unit in ("year", "month", "day") for name in ("dt", "ts3", "ltz")),
    "hour(ts6)",
    "hour(ltz)",
]

versions = pytest.mark.parametrize("version", ["2", "3"])


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def check_pruning(reader, table, rows, column, values):
    """Each filter gives the right rows, from fewer files than the table has."""
    files = len(list(table.load().scan().plan_files()))
    for value in values:
        found = reader.scan(table, column, value)
        assert found.rows == by_id(row for row in rows if row[column] == value), (column, value)
        assert 0 < found.files < files, (column, value)


@versions
def test_every_type(frazil, kafka, topic, bounded, table, reader, version):
    columns = SCALARS | NESTED
    rows = samples.rows(columns, [*LEVELS, None])
    kafka.send(topic, samples.encode(rows))

    frazil.run(pipeline(bounded, table, samples.declare(columns), "", {"format-version": version}))

    if isinstance(reader, PyIcebergReader):
        # It reads a NULL array of rows as an empty one, whoever wrote the file.
        rows = [row | {"items": row["items"] or []} for row in rows]
    assert table.load().format_version == int(version)
    assert reader.scan(table).rows == by_id(rows)


def test_types_that_spark_lacks(frazil, kafka, topic, bounded, table):
    kafka.send(topic, [b'{"id": 1, "t": "23:59:58", "ns": "1969-12-31 23:59:59.999999999"}'])
    columns = "id BIGINT, t TIME, ns TIMESTAMP(9)"

    frazil.run(pipeline(bounded, table, columns, properties={"format-version": "3"}))

    read = table.load().scan().to_arrow()
    assert read["t"].to_pylist() == [time(23, 59, 58)]
    assert read["ns"].type == pa.timestamp("ns")
    assert read["ns"].cast(pa.int64()).to_pylist() == [-1]


def test_multiset_is_a_map_of_counts(frazil, kafka, topic, bounded, table, reader):
    kafka.send(topic, [b'{"id": 1, "bag": {"a": 2, "b": 1}}'])

    frazil.run(pipeline(bounded, table, "id BIGINT, bag MULTISET<STRING>"))

    assert reader.scan(table).rows == [{"id": 1, "bag": {"a": 2, "b": 1}}]


@versions
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_partition_pruning(frazil, kafka, topic, bounded, table, reader, version, transform):
    column = transform.rstrip(")").replace("(", " ").split()[-1]
    columns = {column: SCALARS[column]}
    rows = samples.rows(columns, [*LEVELS, None])
    kafka.send(topic, samples.encode(rows))
    declared = samples.declare(columns)

    frazil.run(pipeline(bounded, table, declared, transform, {"format-version": version}))

    [field] = table.load().spec().fields
    assert str(field.transform).startswith(transform.split("(")[0] if "(" in transform else "id")
    assert reader.scan(table).rows == by_id(rows)
    # A row in the wrong partition is pruned from the scan for its own value.
    check_pruning(reader, table, rows, column, {row[column] for row in rows})


def test_partitioning_that_spark_cannot_read_is_refused(frazil, bounded, table):
    refusal = frazil.run(pipeline(bounded, table, "id BIGINT, b BINARY(4)", "b"), status=1)

    assert "declare it BYTES" in refusal.stderr


@versions
def test_statistics_pruning(frazil, kafka, topic, bounded, table, reader, version):
    script = pipeline(bounded, table, samples.declare(SCALARS), "", {"format-version": version})
    rows = []
    for levels in (LEVELS[:4], LEVELS[4:8], LEVELS[8:], [None]):
        batch = samples.rows(SCALARS, levels)
        kafka.send(topic, samples.encode(batch))
        frazil.run(script)
        rows += batch

    for column, (_, value) in SCALARS.items():
        # These levels are the least or the greatest of a commit.
        check_pruning(reader, table, rows, column, {None, *map(value, (-6, -3, -2, 1, 5))})
