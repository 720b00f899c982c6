"""Reads references and answers alike. The format is told from the content, since an answer has no file name."""

import re
from codecs import BOM_UTF8

from checkers.errors import Invalid
from checkers.table.formats.delimited import HEADER_BYTES, HEADER_LINES, read_delimited
from checkers.table.formats.parquet import is_parquet, read_parquet
from checkers.table.formats.records import read_records
from checkers.table.table import Table

__all__ = ["JSON_START", "is_parquet", "read_table"]

CODE_FENCE = re.compile(rb"\s*+```\w*+\s")
JSON_START = re.compile(rb'\s*+(\{\s*+["}]|\[\s*+[\[{\]])')


def read_table(data: bytes, wanted: frozenset[str], *, others: bool = False) -> Table:
    """Those of the wanted column keys that the file has. With `others`, a delimited file also gives its `cells`."""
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
    if JSON_START.match(data):
        return read_records(data.decode(), wanted)
    table = read_delimited(data, wanted, others=others)
    if not table.columns:
        for number, text in enumerate(data[:HEADER_BYTES].splitlines()[:HEADER_LINES], 1):
            if JSON_START.match(text) or text.strip() in (b"[", b"{"):
                raise Invalid(f"The JSON starts on line {number}, after a comment or other text. Remove that text.")
    return table
