"""Iceberg tables: how a script names one, and how PyIceberg opens it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pyiceberg.catalog import Catalog
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.table import StaticTable
from pyiceberg.table import Table as IcebergTable

CATALOG = "default_catalog"
DATABASE = "default_database"


@dataclass(frozen=True)
class Table(ABC):
    """A table in DATABASE, which need not exist yet. `io` holds FileIO properties."""

    name: str
    io: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def catalog(self) -> dict[str, str]:
        """Returns the properties of the table's catalog, as Iceberg's Java library takes them."""

    @abstractmethod
    def load(self) -> IcebergTable:
        """Returns the table as it is now."""

    def options(self) -> dict[str, str]:
        """Returns the options of its CREATE TABLE."""
        catalog = self.catalog()
        kind = catalog.pop("type")
        return {"connector": "iceberg", "catalog-name": "lake", "catalog-type": kind} | catalog

    def committed_rows(self) -> int:
        """Returns the rows that the current snapshot counts, or 0 if there is none yet."""
        try:
            snapshot = self.load().current_snapshot()
        except (FileNotFoundError, NoSuchTableError):
            return 0
        return int(snapshot.summary["total-records"] or 0) if snapshot and snapshot.summary else 0


@dataclass(frozen=True)
class HadoopTable(Table):
    """A table in a Hadoop catalog, whose warehouse is a URI."""

    warehouse: str

    def catalog(self) -> dict[str, str]:
        return {"type": "hadoop", "warehouse": self.warehouse}

    def load(self) -> IcebergTable:
        return StaticTable.from_metadata(f"{self.warehouse}/{DATABASE}/{self.name}", dict(self.io))


@dataclass(frozen=True)
class RestTable(Table):
    """A table in a REST catalog."""

    uri: str

    def catalog(self) -> dict[str, str]:
        return {"type": "rest", "uri": self.uri}

    def load(self) -> IcebergTable:
        catalog: Catalog = RestCatalog("lake", uri=self.uri, **self.io)
        return catalog.load_table((DATABASE, self.name))


@dataclass(frozen=True)
class EmbeddedTable(Table):
    """A table in the catalog that Frazil keeps in its home folder."""

    home: Path

    def catalog(self) -> dict[str, str]:
        uri = f"jdbc:sqlite:{self.home}/catalog.db"
        return {"type": "jdbc", "uri": uri, "warehouse": str(self.home / "warehouse")}

    def options(self) -> dict[str, str]:
        return {}

    def load(self) -> IcebergTable:
        # Opening a missing database would create it.
        database = (self.home / "catalog.db").resolve(strict=True)
        catalog = SqlCatalog(CATALOG, uri=f"sqlite:///{database}")
        try:
            return catalog.load_table((DATABASE, self.name))
        finally:
            catalog.close()
