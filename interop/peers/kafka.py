"""One Apache Kafka node in KRaft mode, with a plain listener and a SASL_SSL one."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from peers import install
from peers.process import HOST, Child, free_ports, java, listening, spawn

USER = "frazil"
PASSWORD = "sasl-test-secret"
STORE_PASSWORD = "store-test-secret"
SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")

_CLUSTER_ID = "ZnJhemlsLWludGVyb3AtMQ"
_PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule"
_SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"


@dataclass(frozen=True)
class Kafka:
    """A running broker. `folder` holds its certificate as ca.pem, trust.jks and trust.p12."""

    address: str
    secure_address: str
    folder: Path
    admin: AdminClient
    child: Child

    def topics(self) -> list[str]:
        """Returns the names of the broker's topics."""
        return list(self.admin.list_topics(timeout=30).topics)

    def create_topic(self, topic: str, partitions: int) -> None:
        """Creates the topic, and waits until each partition has a leader."""
        self.admin.create_topics([NewTopic(topic, partitions)])[topic].result()
        self.child.wait_until(f"{topic} had leaders", lambda: self._leads(topic, partitions))

    def grow_topic(self, topic: str, partitions: int) -> None:
        """Raises the topic's number of partitions, and waits until each has a leader."""
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self.child.wait_until(f"{topic} had leaders", lambda: self._leads(topic, partitions))

    def delete_topic(self, topic: str) -> None:
        """Deletes the topic, and waits until it is gone."""
        self.admin.delete_topics([topic])[topic].result()
        self.child.wait_until(f"{topic} was gone", lambda: topic not in self.topics())

    def producer(self, transactional_id: str | None = None) -> Producer:
        """Returns an idempotent producer, ready for transactions if it has an id."""
        config = {"bootstrap.servers": self.address, "enable.idempotence": "true"}
        if transactional_id is None:
            return Producer(config)
        producer = Producer(config | {"transactional.id": transactional_id})
        producer.init_transactions(60)
        return producer

    def send(self, topic: str, values: Iterable[bytes], producer: Producer | None = None) -> None:
        """Deals the values over the topic's partitions, and waits until the broker has them."""
        if producer is None:
            producer = self.producer()
        partitions = self._partitions(topic)
        errors: list[object] = []
        for i, value in enumerate(values):
            producer.produce(
                topic, value, partition=i % partitions, on_delivery=lambda e, _: errors.append(e)
            )
        if producer.flush(60) or any(errors):
            raise RuntimeError(f"records for {topic} were not delivered: {set(errors)}")

    def end_offsets(self, topic: str) -> dict[int, int]:
        """Returns the end offset of each of the topic's partitions."""
        numbers = range(self._partitions(topic))
        if not numbers:
            return {}
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        replies = self.admin.list_offsets({TopicPartition(topic, p): latest for p in numbers})
        return {p.partition: reply.result().offset for p, reply in replies.items()}

    def group_offsets(self, group: str) -> dict[int, int]:
        """Returns the offsets, by partition, of a group that reads one topic."""
        replies = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
        return {p.partition: p.offset for p in replies[group].result().topic_partitions}

    def _partitions(self, topic: str) -> int:
        return len(self.admin.list_topics(topic, timeout=30).topics[topic].partitions)

    def _leads(self, topic: str, partitions: int) -> bool:
        try:
            return len(self.end_offsets(topic)) == partitions
        except KafkaException:
            return False


@contextmanager
def start(folder: Path) -> Iterator[Kafka]:
    """Runs a broker over the folder, with the topics that an earlier one left there."""
    plain, secure, controller = free_ports(3)
    folder.mkdir(parents=True, exist_ok=True)
    config = folder / "server.properties"
    config.write_text(_properties(folder, plain, secure, controller))
    jvm = [*java(install.kafka()), "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    if not (folder / "data" / "meta.properties").exists():
        _make_certificate(folder)
        users = [f"--add-scram={m}=[name={USER},password={PASSWORD}]" for m in SCRAM_MECHANISMS]
        tool = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", str(config)]
        _quietly([*jvm, *tool, *users], folder)
    with spawn([*jvm, "kafka.Kafka", config], folder / "kafka.log", grace=60) as child:
        child.wait_until("Kafka listened", lambda: listening(plain) and listening(secure))
        address = f"{HOST}:{plain}"
        admin = AdminClient({"bootstrap.servers": address, "log_level": 0})
        yield Kafka(address, f"{HOST}:{secure}", folder, admin, child)


def jaas(mechanism: str, password: str = PASSWORD) -> str:
    """Returns a client's `sasl.jaas.config` for the mechanism."""
    module = _PLAIN_MODULE if mechanism == "PLAIN" else _SCRAM_MODULE
    return f'{module} required username="{USER}" password="{password}";'


def _properties(folder: Path, plain: int, secure: int, controller: int) -> str:
    clients = f"PLAINTEXT://{HOST}:{plain},SASL_SSL://{HOST}:{secure}"
    return f"""
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
listeners={clients},CONTROLLER://{HOST}:{controller}
advertised.listeners={clients}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{HOST}:{controller}
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=9000
auto.create.topics.enable=false
log.retention.ms=-1
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
ssl.keystore.type=PKCS12
ssl.keystore.location={folder}/broker.p12
ssl.keystore.password={STORE_PASSWORD}
sasl.enabled.mechanisms=PLAIN,{",".join(SCRAM_MECHANISMS)}
listener.name.sasl_ssl.plain.sasl.jaas.config={_PLAIN_MODULE} required user_{USER}="{PASSWORD}";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={_SCRAM_MODULE} required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={_SCRAM_MODULE} required;
"""


def _make_certificate(folder: Path) -> None:
    subject = f"-dname CN=broker -ext SAN=ip:{HOST} -validity 3650"
    for step in (
        f"-genkeypair -keystore broker.p12 -keyalg EC {subject}",
        "-exportcert -keystore broker.p12 -rfc -file ca.pem",
        "-importcert -keystore trust.jks -storetype JKS -file ca.pem -noprompt",
        "-importcert -keystore trust.p12 -storetype PKCS12 -file ca.pem -noprompt",
    ):
        _quietly(
            ["keytool", *step.split(), "-alias", "broker", "-storepass", STORE_PASSWORD], folder
        )


def _quietly(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stdout}{done.stderr}")
