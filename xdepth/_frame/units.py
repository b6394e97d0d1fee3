"""Read units, and tell another spelling of a unit from another unit.

Nothing is converted, so no library of units is needed: pint alone does not read CF's "mm d-1",
and UDUNITS is a compiled dependency that knows no currency.
"""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

import xarray as xr

_NAMES = {
    "m": "meter metre", "g": "gram", "t": "tonne metric_ton", "L": "l liter litre",
    "s": "sec second", "min": "minute", "h": "hr hour", "d": "day", "a": "yr year",
    "K": "kelvin degk", "degC": "celsius centigrade degc", "degF": "fahrenheit degf",
    "Pa": "pascal", "bar": "bar", "N": "newton", "J": "joule", "W": "watt", "Wh": "watt_hour",
    "V": "volt", "A": "amp ampere", "Hz": "hertz", "mol": "mole", "kn": "knot", "rad": "radian",
    "deg": "deg degree", "degN": "degn degnorth", "degE": "dege degeast", "%": "percent",
    "psu": "psu", "EUR": "eur euro €", "1": "dimensionless unitless",
}  # fmt: skip
_SYMBOLS = {name: symbol for symbol, names in _NAMES.items() for name in names.split()}
_PREFIXES = {
    "": "", "nano": "n", "micro": "u", "milli": "m", "centi": "c", "deci": "d", "hecto": "h",
    "kilo": "k", "mega": "M", "giga": "G", "tera": "T",
}  # fmt: skip
_SYNONYMS = {"mbar": "hPa", "mb": "hPa", "C": "degC", "F": "degF", "ml": "mL"}
_SIGNS = str.maketrans("⁻⁰¹²³⁴µμº·", "-01234uu°*", "{}") | {ord("℃"): "°C"}
_DEGREES = re.compile(
    r"(?:°|deg(?:ree)?s?)[ _]?(?:(c)(?:elsius|entigrade)?|(f)(?:ahrenheit)?|(k)(?:elvin)?"
    r"|(n)(?:orth)?|(e)(?:ast)?)\b",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"\s*(?:(?P<operator>[/(*.]|per\b)"
    r"|(?:(?P<number>\d+\.?\d*(?:[eE][-+]?\d+)?)|(?P<name>(?:[^\W\d]|[%€$£°])+)|\))"
    r"(?:(?:\s*(?:\^|\*\*)\s*)?(?P<power>[-+]?\d+(?:\.\d+)?))?)"
)


def quantity(array: xr.DataArray | xr.Variable) -> Any:
    """The pint quantity that an array holds, or None. Unlike ``.data``, it reads no file."""
    held: Any = getattr(array, "variable", array)._data
    block = getattr(held, "_meta", None)  # `chunk` puts a quantity inside a dask array.
    if block is not None and not _is_quantity(held) and _is_quantity(block):
        bare = held.map_blocks(_magnitude, meta=block.magnitude)
        return type(block)(bare, block.units)
    return held if _is_quantity(held) else None


def _is_quantity(held: Any) -> bool:
    return hasattr(held, "magnitude") and hasattr(held, "units")


def _magnitude(block: Any) -> Any:
    return block.magnitude


def units_of(array: xr.DataArray | xr.Variable) -> str | None:
    """The units of a pint quantity, or else of ``attrs``."""
    held = quantity(array)
    units = array.attrs.get("units") if held is None else format(held.units, "D")
    return None if units is None else str(units).strip() or None


def one_unit(first: str | None, second: str | None) -> bool:
    """False only if both are known, and are not spellings of one unit."""
    return not first or not second or first == second or _meaning(first) == _meaning(second)


def same_units(data: Any, other: Any, what: str) -> None:
    """Refuse to compare the numbers of two arrays whose units differ."""
    ours, theirs = units_of(data), units_of(other)
    if not one_unit(ours, theirs):
        raise ValueError(
            f"{what} are in {ours!r} in the data but in {theirs!r} in the reference. Convert one "
            "of them, or, if these are two spellings of one unit, make attrs['units'] agree."
        )


@lru_cache(256)
def _meaning(units: str) -> Any:
    """The symbols above and below the line, and any origin; or the text, if it is no product.

    Nothing cancels, since kg/kg is not mol/mol.
    """
    text, _, origin = units.translate(_SIGNS).partition(" since ")
    text = _DEGREES.sub(lambda found: "deg" + found[found.lastindex or 0], text).strip()
    factors: list[tuple[str, float]] = []
    opened: list[tuple[int, float]] = []
    at, sign = 0, 1.0
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            return units
        at, power = token.end(), float(token["power"] or 1)
        if token["operator"] == "(":
            opened.append((len(factors), sign))
            sign = 1
        elif token["operator"]:
            sign = -1 if token["operator"] in ("/", "per") else sign
        elif token["number"] or token["name"]:
            symbol = _symbol(token["name"]) if token["name"] else f"{float(token['number']):.15g}"
            factors.append((symbol, sign * power))
            sign = 1
        elif opened:
            start, outer = opened.pop()
            factors[start:] = [(symbol, own * outer * power) for symbol, own in factors[start:]]
        else:
            return units
    powers: Any = Counter()
    for symbol, power in factors:
        if symbol != "1":
            powers[symbol, power > 0] += power
    return powers, origin.strip()


def _symbol(name: str) -> str:
    """Names may have any case and be plural. Symbols may not: mW is not MW, nor ms m."""
    word = name.lower()
    for prefix, letter in _PREFIXES.items():
        if word.startswith(prefix):
            rest = word[len(prefix) :]
            symbol = _SYMBOLS.get(rest) or (len(rest) > 2 and _SYMBOLS.get(rest.removesuffix("s")))
            if symbol:
                return _SYNONYMS.get(letter + symbol, letter + symbol)
    return "deg" if name == "°" else _SYNONYMS.get(name, name)
