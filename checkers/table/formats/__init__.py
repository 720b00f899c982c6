"""Reads references and answers alike. The format is told from the content, since an answer has no file name."""

import re
from codecs import BOM_UTF8

from checkers.errors import Invalid
from checkers.table.formats.delimited import read_delimited
from checkers.table.formats.parquet import is_parquet, read_parquet
from checkers.table.formats.records import read_records
from checkers.table.table import Table

__all__ = ["JSON_START", "is_parquet", "read_table"]

CODE_FENCE = re.compile(rb"\s*+```\w*+\s")
JSON_START = re.compile(rb'\s*+(\{\s*+["}]|\[\s*+[\[{\]])')


def read_table(data: bytes, wanted: frozenset[str]) -> Table:
    """Those of the wanted column keys that the file has."""
    if is_parquet(data):
        return read_parquet(data, wanted)
    if data.startswith(b"PK\x03\x04"):
        raise Invalid("The file is an Excel workbook or another zip archive. Save the table as UTF-8 CSV.")
    data = data.removeprefix(BOM_UTF8)
    if fence := CODE_FENCE.match(data):
        data = data[fence.end() :].rstrip().removesuffix(b"```")
    if not data or data.isspace():
        raise Invalid("The file is empty. Send a table with a header and one row for each id.")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Invalid(f"Line {line} is not UTF-8 text. Save the table as UTF-8 CSV, JSON or Parquet.") from None
    return read_records(data.decode(), wanted) if JSON_START.match(data) else read_delimited(data, wanted)
