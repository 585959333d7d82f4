"""The catalog's tables, a module for each subject. A new module needs a revision in `migrations/versions`."""

import importlib
import pkgutil

from sqlalchemy import BigInteger, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite's INTEGER has 64 bits too, and only a key of that type is the table's own row id.
Id = BigInteger().with_variant(Integer, "sqlite")


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
