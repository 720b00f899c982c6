"""Parquet. Its columns are turned into the text that a CSV file would hold."""

from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from checkers.errors import Invalid
from checkers.limits import MAX_UNPACKED_BYTES
from checkers.table.table import Table, Text, find_columns, shown

CELL_BYTES = 16
"""What a cell is taken to need, however well it is packed."""


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1"))


def read_parquet(data: bytes, wanted: frozenset[str]) -> Table:
    try:
        return _read(data, wanted)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError):
        raise Invalid("The Parquet file is damaged or cut short. Write it again.") from None


def _read(data: bytes, wanted: frozenset[str]) -> Table:
    import pyarrow.parquet as pq  # slow to import, and most tasks never need it

    file = pq.ParquetFile(pa.BufferReader(data))
    schema, metadata = file.schema_arrow, file.metadata
    fields = {key: schema.field(position) for key, position in find_columns(schema.names, wanted).items()}
    for field in fields.values():
        if pa.types.is_nested(field.type):
            raise Invalid(f"The column {shown(field.name)} holds lists or records. Give one value a cell.")

    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    _limit(sum(group.total_byte_size for group in groups))
    size = _limit(sum(group.num_rows for group in groups) * len(fields) * CELL_BYTES)
    names = [field.name for field in fields.values()]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    delta = {chunk.path_in_schema for chunk in chunks if any(name.startswith("DELTA") for name in chunk.encodings)}
    as_dictionary = [name for name in names if name not in delta]  # Arrow reads no delta encoding as a dictionary
    packed = pq.ParquetFile(pa.BufferReader(data), read_dictionary=as_dictionary).read(names, use_threads=False)
    _limit(size + sum(_repeated_bytes(chunk) for column in packed.columns for chunk in column.chunks))
    return Table(schema.names, {key: _as_text(packed[field.name]) for key, field in fields.items()})


def _limit(size: int) -> int:
    if size > MAX_UNPACKED_BYTES:
        raise Invalid(f"The Parquet file unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
    return size


def _repeated_bytes(chunk: Any) -> int:
    """The size of a column that stores each text once, when every cell has its own copy."""
    if not pa.types.is_dictionary(chunk.type):
        return 0
    return int(pc.sum(pc.binary_length(chunk.dictionary.cast(pa.binary())).take(chunk.indices)).as_py() or 0)


def _as_text(column: Any) -> Text:
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):  # whole numbers lose their exponent, if they are small enough to be exact
            column = column.cast(pa.int64()).cast(column.type).cast(pa.int64())
    text: Text = column.cast(pa.string()).fill_null("").combine_chunks()
    text.validate(full=True)
    return text
