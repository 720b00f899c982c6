"""The units that an answer may add to a reference that has none, each under one spelling."""

import re

_SPELLINGS = """
    unit units | way ways | dollar dollars | radian radians rad
    mm millimeter millimeters | cm centimeter centimeters | m meter meters metre metres | km kilometer kilometers
    in inch inches | ft foot feet | yd yard yards | mi mile miles | mph milesperhour
    g gram grams | kg kilogram kilograms | lb lbs pound pounds | oz ounce ounces | liter liters | gallon gallons
    second seconds sec | minute minutes min | hour hours | day days | week weeks | month months | year years
"""
_UNITS = {name: names.split()[0] for names in re.split(r"[|\n]", _SPELLINGS) for name in names.split()}
_PARTS = re.compile(r"(square|sq\.?|cubic|)([a-z]+)\.?(\^[23]|)")
_POWERS = {"": "", "cubic": "^3"}


def known_unit(words: str) -> str | None:
    """`in^2` for `squareinches`. Words such as `million` change the amount, and are no unit."""
    parts = _PARTS.fullmatch(words)
    if not parts or parts[2] not in _UNITS or (parts[1] and parts[3]):
        return None
    return _UNITS[parts[2]] + _POWERS.get(parts[1], "^2") + parts[3]
