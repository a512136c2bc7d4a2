"""Each peer starts when a test first needs it, and serves the rest of the session."""

import pytest

import peers.frazil
import peers.kafka
import peers.rest
import peers.s3
import peers.spark
from harness import Frazil, unique
from peers import sql
from peers.process import interrupt_on_sigterm
from peers.tables import EmbeddedTable, HadoopTable, RestTable
from readers import PyIcebergReader, SparkReader

interrupt_on_sigterm()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with peers.kafka.start(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture(scope="session", autouse=True)
def s3(tmp_path_factory):
    """Always runs, so that no test ever sees the AWS settings of whoever started it."""
    with peers.s3.start(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def rest(tmp_path_factory, s3):
    with peers.rest.start(tmp_path_factory.mktemp("rest"), s3) as uri:
        yield uri


@pytest.fixture(scope="session")
def spark(tmp_path_factory, s3):
    with peers.spark.start(tmp_path_factory.mktemp("spark"), s3) as session:
        yield session


@pytest.fixture(params=["pyiceberg", pytest.param("spark", marks=pytest.mark.spark)])
def reader(request):
    if request.param == "spark":
        return SparkReader(request.getfixturevalue("spark"))
    return PyIcebergReader()


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    return peers.frazil.build(tmp_path_factory.mktemp("bin"))


@pytest.fixture
def frazil(binary, tmp_path):
    return Frazil(binary, tmp_path)


@pytest.fixture
def topic(kafka):
    name = unique("topic")
    kafka.create_topic(name, 3)
    return name


@pytest.fixture
def bounded(kafka, topic):
    """The options of a table over what the topic holds when a run starts."""
    return sql.kafka_options(kafka.address, topic, bounded=True)


@pytest.fixture
def unbounded(kafka, topic):
    return sql.kafka_options(kafka.address, topic, bounded=False)


@pytest.fixture
def table(tmp_path):
    """A table in a Hadoop catalog on local disk."""
    return HadoopTable(unique("sink"), (tmp_path / "warehouse").as_uri())


@pytest.fixture(params=["embedded", "hadoop-local", "hadoop-s3", "rest"])
def any_table(request, frazil, table, s3):
    """A table in each kind of catalog in turn."""
    match request.param:
        case "embedded":
            return EmbeddedTable(table.name, frazil.home)
        case "hadoop-s3":
            return HadoopTable(table.name, f"s3://{peers.s3.BUCKET}/hadoop", io=s3.properties())
        case "rest":
            return RestTable(table.name, request.getfixturevalue("rest"), io=s3.properties())
    return table
