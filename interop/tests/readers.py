"""Two independent Iceberg readers behind one method.

`scan(table, column, value)` returns the rows, ordered by id, and the number of data files that
were left after pruning. With a column, it keeps the rows where that is the value, or NULL for None.
"""

from datetime import datetime
from typing import NamedTuple

from pyiceberg.expressions import AlwaysTrue, EqualTo, IsNull

from peers.spark import session_over


class Scan(NamedTuple):
    rows: list
    files: int


def _rows(arrow):
    return sorted(arrow.to_pylist(maps_as_pydicts="strict"), key=lambda row: row["id"])


class PyIcebergReader:
    def scan(self, table, column=None, value=None):
        if column is None:
            where = AlwaysTrue()
        else:
            where = IsNull(column) if value is None else EqualTo(column, value)
        scan = table.load().scan(row_filter=where)
        return Scan(_rows(scan.to_arrow()), len(list(scan.plan_files())))


class SparkReader:
    def __init__(self, spark):
        self.spark = spark
        self.sessions = {}

    def scan(self, table, column=None, value=None):
        if table.name not in self.sessions:
            self.sessions[table.name] = session_over(self.spark, table)
        frame = self.sessions[table.name].table(table.name)
        if column is not None:
            frame = frame.where(
                frame[column].isNull() if value is None else _equals(frame, column, value)
            )
        rows = _rows(frame.toArrow())
        plan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
        return Scan(rows, plan.metrics().apply("resultDataFiles").value())


def _equals(frame, column, value):
    from pyspark.sql.functions import lit

    # PySpark would read a datetime with no zone in the machine's zone.
    literal = lit(value.isoformat() if isinstance(value, datetime) else value)
    return frame[column] == literal.cast(frame.schema[column].dataType)
