"""Rows with a column of every type, and their JSON as Flink's format reads it."""

import base64
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

LEVELS = range(-6, 6)

# Each column's type, and its value at a level. Values rise with the level, through zero and 1970.
SCALARS = {
    "flag": ("BOOLEAN", lambda n: n >= 0),
    "tiny": ("TINYINT", lambda n: n * 21),
    "small": ("SMALLINT", lambda n: n * 5461),
    "num": ("INT", lambda n: n * 300_000_007),
    "big": ("BIGINT", lambda n: n * 1_500_000_000_000_000_007),
    "single": ("FLOAT", lambda n: n * 1.25),
    "dbl": ("DOUBLE", lambda n: n * 1.1e100),
    "dec9": ("DECIMAL(9, 2)", lambda n: Decimal(f"{n * 111_111_111}e-2")),
    "dec18": ("DECIMAL(18, 4)", lambda n: Decimal(f"{n * int('1' * 18)}e-4")),
    "dec38": ("DECIMAL(38, 10)", lambda n: Decimal(f"{n * int('1' * 38)}e-10")),
    "code": ("CHAR(3)", lambda n: f"c{n + 6:02}"),
    "label": ("VARCHAR(20)", lambda n: "Aazé東😀"[(n + 6) // 2] + f"ß{n + 6:02}"),
    # Longer than the 16 characters to which bounds are cut.
    "body": ("STRING", lambda n: f'{n + 6:02} "größe" 東京 \\ 😀😀😀😀😀😀\n and more'),
    "fixed": ("BINARY(4)", lambda n: bytes([(n + 6) * 23, 0, 255, 1])),
    "payload": ("BYTES", lambda n: bytes([(n + 6) * 23]) + b"\xff" * 20),
    "dt": ("DATE", lambda n: date(1970, 1, 1) + timedelta(days=n * 200)),
    "ts3": ("TIMESTAMP(3)", lambda n: _instant(n) + timedelta(milliseconds=n)),
    "ts6": ("TIMESTAMP(6)", lambda n: _instant(n) + timedelta(microseconds=n)),
    "ltz": ("TIMESTAMP_LTZ(6)", lambda n: _instant(n).replace(microsecond=7, tzinfo=UTC)),
}
NESTED = {
    "nums": ("ARRAY<INT>", lambda n: [None if i == 2 else i for i in range(n)]),
    "counts": ("MAP<STRING, BIGINT>", lambda n: {f"k{i}": i or None for i in range(n)}),
    "point": (
        "ROW<x DOUBLE, inside ROW<name STRING, seen TIMESTAMP(3)>>",
        lambda n: {"x": n / 4, "inside": {"name": "", "seen": _instant(n)} if n % 2 else None},
    ),
    "grid": ("ARRAY<ARRAY<STRING>>", lambda n: [[], None, ["a", None, str(n)]][: n % 4]),
    "items": (
        "ARRAY<ROW<price DECIMAL(5, 2), tags MAP<STRING, ARRAY<DATE>>>>",
        lambda n: [None, {"price": Decimal(n) / 4, "tags": {"a": [date(2026, 2, 28)], "b": None}}],
    ),
}


def _instant(level):
    return datetime(1970, 1, 1) + level * timedelta(days=200, hours=5)


def declare(columns):
    return ", ".join(["id BIGINT", *(f"`{name}` {kind}" for name, (kind, _) in columns.items())])


def rows(columns, levels, copies=3):
    """Returns a few rows for each level, where None is the level at which all is NULL."""
    return [
        {"id": copy * 100 + (99 if level is None else level + 6)}
        | {name: None if level is None else value(level) for name, (_, value) in columns.items()}
        for copy in range(copies)
        for level in levels
    ]


def encode(rows):
    return [_json(row).encode() for row in rows]


def _json(value):
    match value:
        case dict():
            return "{" + ",".join(f"{_json(k)}:{_json(v)}" for k, v in value.items()) + "}"
        case list():
            return "[" + ",".join(map(_json, value)) + "]"
        case Decimal():
            return f"{value:f}"
        case bytes():
            value = base64.b64encode(value).decode()
        case date() | time():
            value = str(value).replace("+00:00", "Z")
    return json.dumps(value, ensure_ascii=False)
