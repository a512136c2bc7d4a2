"""A script written for Flink runs with only the broker's address changed."""

import json
import signal
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import samples
from harness import Frazil, stop
from peers.tables import HadoopTable

START = datetime(2026, 3, 1)
ROWS = [
    # Some are far behind the watermark, which must not cost a copy any row.
    {"id": f"e{i:04}", "event_time": START + timedelta(seconds=i - i % 7 * 9.5), "data": f"é {i}"}
    for i in range(2000)
]


@pytest.fixture(scope="module")
def landed(binary, tmp_path_factory, kafka, s3):
    """The table, after one run for each half of the rows."""
    frazil = Frazil(binary, tmp_path_factory.mktemp("first"))
    script = Path(__file__).with_name("first_pipeline.sql").read_text()
    script = script.replace("broker:9092", kafka.address)
    table = HadoopTable("sink_iceberg", "s3a://my-bucket/warehouse", io=s3.properties())
    kafka.create_topic("events", 3)
    for end, how in (1000, signal.SIGINT), (2000, signal.SIGTERM):
        kafka.send("events", samples.encode(ROWS[end - 1000 : end]))
        with frazil.running(script) as child:
            child.wait_until("a commit", lambda end=end: table.committed_rows() >= end)
            stop(child, how)
    return table


def test_rows_read_back(landed, reader):
    assert reader.scan(landed).rows == ROWS


def test_a_filter_skips_files(landed, reader):
    found = reader.scan(landed, "event_time", ROWS[1500]["event_time"])

    assert found.rows == [row for row in ROWS if row["event_time"] == ROWS[1500]["event_time"]]
    assert 0 < found.files < reader.scan(landed).files


def test_snapshot_says_how_far_it_has_come(landed):
    table = landed.load()
    summary = table.current_snapshot().summary

    assert table.format_version == 2
    assert summary["frazil.pipeline"]
    assert int(summary["frazil.checkpoint"]) > 1
    assert json.loads(summary["frazil.positions"])
    assert datetime.fromisoformat(summary["frazil.watermark"]).date() == START.date()
