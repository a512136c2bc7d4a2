"""The Kafka source against a real broker."""

import time

import pytest

from harness import ids, pipeline, records, stop
from peers.kafka import PASSWORD, SCRAM_MECHANISMS, STORE_PASSWORD, jaas

FAST = "execution.checkpointing.interval=200 ms"


def test_only_committed_transactions_land(frazil, kafka, topic, bounded, table):
    producer = kafka.producer(transactional_id=topic)
    commit, abort = producer.commit_transaction, producer.abort_transaction
    for start, end in (0, commit), (100, abort), (200, commit), (300, abort):
        producer.begin_transaction()
        kafka.send(topic, records(range(start, start + 100)), producer)
        end()

    frazil.run(pipeline(bounded, table))

    assert ids(table) == [*range(100), *range(200, 300)]


def test_open_transaction_holds_rows_back(frazil, kafka, topic, unbounded, table):
    kafka.send(topic, records(range(100)))
    producer = kafka.producer(transactional_id=topic)
    producer.begin_transaction()
    kafka.send(topic, records(range(100, 200)), producer)
    kafka.send(topic, records(range(200, 300)))

    with frazil.running(pipeline(unbounded, table), FAST) as child:
        child.wait_until("the first rows", lambda: table.committed_rows() >= 100)
        assert ids(table) == list(range(100))
        producer.abort_transaction()
        child.wait_until("the last rows", lambda: table.committed_rows() >= 200)
        stop(child)

    assert ids(table) == [*range(100), *range(200, 300)]


def secure(kafka, mechanism, store="ca.pem", password=PASSWORD):
    trust = {
        "ca.pem": {"type": "PEM"},
        "trust.jks": {"password": STORE_PASSWORD},
        "trust.p12": {"type": "PKCS12", "password": STORE_PASSWORD},
    }[store] | {"location": str(kafka.folder / store)}
    return {
        "properties.bootstrap.servers": kafka.secure_address,
        "properties.security.protocol": "SASL_SSL",
        "properties.sasl.mechanism": mechanism,
        "properties.sasl.jaas.config": jaas(mechanism, password),
    } | {f"properties.ssl.truststore.{key}": value for key, value in trust.items()}


@pytest.mark.parametrize(
    ("mechanism", "store"),
    list(zip(["PLAIN", *SCRAM_MECHANISMS], ["trust.jks", "ca.pem", "trust.p12"], strict=True)),
)
def test_sasl_over_tls(frazil, kafka, topic, bounded, table, mechanism, store):
    kafka.send(topic, records(range(100)))

    done = frazil.run(pipeline(bounded | secure(kafka, mechanism, store), table))

    assert ids(table) == list(range(100))
    written = [p.read_bytes() for p in frazil.folder.glob("*/**/*") if p.is_file()]
    for secret in PASSWORD, STORE_PASSWORD:
        assert not any(secret.encode() in text for text in [done.stderr.encode(), *written])


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_wrong_password_stops_the_run(frazil, kafka, bounded, table, mechanism):
    options = bounded | secure(kafka, mechanism, password="mistyped-secret")

    done = frazil.run(pipeline(options, table), status=1)

    assert "authentication" in done.stderr.lower()
    assert "mistyped-secret" not in done.stderr


def test_untrusted_broker_stops_the_run(frazil, kafka, bounded, table):
    options = {k: v for k, v in secure(kafka, "PLAIN").items() if "truststore" not in k}

    done = frazil.run(pipeline(bounded | options, table), status=1)

    assert "certificate" in done.stderr


def test_group_offsets_follow_the_table(frazil, kafka, topic, unbounded, table):
    script = pipeline(unbounded | {"properties.group.id": topic}, table)

    def acknowledged():
        offsets = sum(kafka.group_offsets(topic).values())
        assert offsets <= table.committed_rows()
        return offsets

    with frazil.running(script, "execution.checkpointing.interval=1 s") as child:
        for start in range(0, 900, 30):
            kafka.send(topic, records(range(start, start + 30)))
            acknowledged()
            time.sleep(0.1)
        child.wait_until("the group caught up", lambda: acknowledged() == 900)
        stop(child)

    assert kafka.group_offsets(topic) == kafka.end_offsets(topic)


def test_new_partition_is_read_from_its_start(frazil, kafka, topic, unbounded, table):
    script = pipeline(unbounded | {"scan.topic-partition-discovery.interval": "500 ms"}, table)
    kafka.send(topic, records(range(100)))

    with frazil.running(script, FAST) as child:
        child.wait_until("the first rows", lambda: table.committed_rows() >= 100)
        kafka.grow_topic(topic, 5)
        kafka.send(topic, records(range(100, 200)))
        child.wait_until("the last rows", lambda: table.committed_rows() >= 200)
        stop(child)

    assert ids(table) == list(range(200))


def recreate(kafka, topic):
    """Refills the topic past its old offsets, so that only its id gives it away."""
    kafka.delete_topic(topic)
    kafka.create_topic(topic, 3)
    kafka.send(topic, records(range(1000, 1300)))


def test_topic_recreated_between_runs(frazil, kafka, topic, bounded, table):
    script = pipeline(bounded, table)
    kafka.send(topic, records(range(100)))
    frazil.run(script)
    recreate(kafka, topic)

    assert "frazil reset" in frazil.run(script, status=1).stderr
    assert ids(table) == list(range(100))

    frazil.call("reset", frazil.save(script))
    frazil.run(script)
    assert ids(table) == [*range(100), *range(1000, 1300)]


def test_topic_recreated_during_a_run(frazil, kafka, topic, unbounded, table):
    kafka.send(topic, records(range(100)))

    with frazil.running(pipeline(unbounded, table), FAST) as child:
        child.wait_until("the first rows", lambda: table.committed_rows() >= 100)
        recreate(kafka, topic)
        assert child.process.wait(90) == 1

    assert "frazil reset" in child.tail()
    assert ids(table) == list(range(100))
