"""kill -9 at random moments, under load, loses and repeats nothing."""

import base64
import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness import COLUMNS, ids, pipeline, records
from peers import sql

SEED = int(os.environ.get("FRAZIL_SEED", "1"))
INTERVAL = 0.2
BATCH = 1000


class Load:
    """Numbered records, of which about one in a hundred is bad."""

    def __init__(self, kafka, topic):
        self.kafka, self.topic, self.producer = kafka, topic, kafka.producer()
        self.good, self.bad = [], []

    def send_batch(self):
        start = len(self.good) + len(self.bad)
        numbers = range(start, start + BATCH)
        good = [i for i in numbers if i % 97]
        bad = [(b'{"id": "x%d"}' if i % 2 else b'{"id": %d,') % i for i in numbers if i % 97 == 0]
        values = records(good) + bad
        random.Random(start).shuffle(values)
        self.kafka.send(self.topic, values, self.producer)
        self.good += good
        self.bad += bad

    @contextmanager
    def flowing(self):
        done = threading.Event()

        def flow():
            while not done.wait(0.02):
                self.send_batch()

        with ThreadPoolExecutor(1) as pool:
            sender = pool.submit(flow)
            try:
                yield
            finally:
                done.set()
            sender.result()


@pytest.mark.parametrize("kills", [6, pytest.param(50, marks=pytest.mark.soak)])
def test_kills(frazil, kafka, topic, bounded, unbounded, any_table, kills):
    print(f"FRAZIL_SEED={SEED}")
    chance = random.Random(SEED)
    table, load = any_table, Load(kafka, topic)
    script = pipeline(unbounded, table, partitioning="bucket(4, id)")
    interval = f"execution.checkpointing.interval={INTERVAL * 1000:.0f} ms"

    with load.flowing():
        for kill in range(kills):
            before = table.committed_rows()
            with frazil.running(
                script, interval, f"parallelism.default={chance.randint(1, 3)}"
            ) as child:
                # Half the kills fall in start-up and recovery, and half in steady work.
                if kill % 2:
                    child.wait_until("a commit", lambda n=before: table.committed_rows() > n)
                time.sleep(chance.uniform(0, 3 * INTERVAL))
            assert child.process.returncode == -signal.SIGKILL, child.tail()
    load.send_batch()
    frazil.run(pipeline(bounded, table, partitioning="bucket(4, id)"))

    assert ids(table) == load.good
    declared = sql.create_table(table.name, COLUMNS, table.options(), "bucket(4, id)")
    rejects = frazil.query(f"{declared} SELECT * FROM `{table.name}$rejects`")
    assert sorted(base64.b64decode(row["record"]) for row in rejects) == sorted(load.bad)
    summaries = [snapshot.summary for snapshot in table.load().snapshots()]
    assert len(summaries) >= kills // 2
    print(f"{len(load.good)} rows and {len(load.bad)} rejects in {len(summaries)} snapshots")


def test_lost_checkpoints_resume_from_the_table(frazil, kafka, topic, bounded, table):
    kafka.send(topic, records(range(100)))
    frazil.run(pipeline(bounded, table))

    shutil.rmtree(frazil.home)
    kafka.send(topic, records(range(100, 200)))
    frazil.run(pipeline(bounded, table))

    assert ids(table) == list(range(200))
