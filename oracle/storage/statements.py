"""Statements for the path of a check, where SQLAlchemy's work on each parameter would cost more than the database's."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class Bulk:
    """An INSERT or UPDATE of some columns, compiled once. The driver must take its values as they are."""

    def __init__(self, statement: sa.Insert | sa.Update, columns: Iterable[str]) -> None:
        self._statement = statement
        self._columns = list(columns)
        self._compiled: dict[str, tuple[str, Callable[[dict[str, Any]], Any]]] = {}

    def run(self, connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
        dialect = connection.dialect
        if dialect.name not in self._compiled:
            compiled = self._statement.compile(dialect=dialect, column_keys=self._columns, for_executemany=True)
            order = compiled.positiontup
            self._compiled[dialect.name] = str(compiled), itemgetter(*order) if order else dict
        if rows:
            sql, values = self._compiled[dialect.name]
            connection.exec_driver_sql(sql, list(map(values, rows)))


def among(column: sa.ColumnElement[Any], name: str) -> sa.ColumnElement[bool]:
    """`column IN :name`, with the list as one parameter, so that the SQL is the same whatever its length."""
    return _Among(column, sa.bindparam(name, type_=_List()))


class _List(sa.types.UserDefinedType[list[Any]]):
    cache_ok = True

    def bind_processor(self, dialect: sa.Dialect) -> Callable[[Any], Any] | None:
        return (lambda items: orjson.dumps(items).decode()) if dialect.name == "sqlite" else None


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, items = (compiler.process(clause, **options) for clause in element.clauses)
    is_sqlite = compiler.dialect.name == "sqlite"
    return f"{column} IN (SELECT value FROM json_each({items}))" if is_sqlite else f"{column} = ANY({items})"
