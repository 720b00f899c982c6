"""Keeps users' text from becoming a formula in a CSV file that we write."""

import re

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def spreadsheet_text(text: str) -> str:
    is_formula = text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) and not _NUMBER.fullmatch(text)
    return "'" + text if is_formula else text
