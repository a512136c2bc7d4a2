"""Pieces of Flink SQL."""

from collections.abc import Mapping


def create_table(
    name: str, columns: str, options: Mapping[str, str], partitioning: str = ""
) -> str:
    """Returns a CREATE TABLE statement, ended by a semicolon and a line break."""
    statement = f"CREATE TABLE {name} ({columns})"
    if partitioning:
        statement += f" PARTITIONED BY ({partitioning})"
    if options:
        pairs = ",\n".join(f"  {quote(key)} = {quote(value)}" for key, value in options.items())
        statement += f" WITH (\n{pairs}\n)"
    return statement + ";\n"


def kafka_options(address: str, topic: str, *, bounded: bool) -> dict[str, str]:
    """Returns the options of a table of JSON records that is read from the topic's start."""
    options = {
        "connector": "kafka",
        "topic": topic,
        "properties.bootstrap.servers": address,
        "scan.startup.mode": "earliest-offset",
        "format": "json",
    }
    return options | ({"scan.bounded.mode": "latest-offset"} if bounded else {})


def quote(text: str) -> str:
    """Returns the text as a string literal."""
    return "'" + text.replace("'", "''") + "'"
