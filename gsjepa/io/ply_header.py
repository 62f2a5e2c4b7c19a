"""The text header of a PLY."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits

TYPE_NAMES = {
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "int64",
    "uint64": "uint64",
    "float16": "half",
    "float32": "float",
    "float64": "double",
}
_TYPES = {name: kind for kind, classic in TYPE_NAMES.items() for name in (kind, classic)}
_BYTE_ORDERS: dict[str, Literal["<", ">", "="]] = {
    "binary_little_endian": "<",
    "binary_big_endian": ">",
    "ascii": "=",
}


@dataclass
class Element:
    count: int
    columns: dict[str, np.dtype] = field(default_factory=dict)
    has_lists: bool = False

    @cached_property
    def dtype(self) -> np.dtype:
        return np.dtype(list(self.columns.items()))


@dataclass(frozen=True)
class Header:
    encoding: str
    elements: dict[str, Element]
    comments: list[str]
    size: int  # in bytes


def read_header(path: Path) -> Header:
    return _parsed(*_header_text(path))


@lru_cache(4)  # the frames of a sequence often have the same header
def _parsed(text: bytes, size: int) -> Header:
    encoding, elements, comments, element = "", {}, [], None
    for line in (raw.decode(errors="replace") for raw in text.splitlines()):
        match line.split():
            case ["format", stated, *_] if stated in _BYTE_ORDERS:
                encoding = stated
            case ["element", name, count] if encoding and count.isdecimal():
                element = elements[name] = Element(limits.GAUSSIANS.check(int(count)))
            case ["property", "list", *_] if element:
                element.has_lists = True
            case ["property", kind, *words] if (
                element and kind in _TYPES and words and (name := " ".join(words)) not in element.columns
            ):
                element.columns[name] = np.dtype(_TYPES[kind]).newbyteorder(_BYTE_ORDERS[encoding])
            case ["format" | "element" | "property", *_]:
                raise InputError(f"has a faulty or repeated header line, {line[:80]!r}. Export it again.")
            case ["comment", *_]:
                comments.append(line.strip().removeprefix("comment").strip())
    return Header(encoding, elements, comments, size)


def _header_text(path: Path) -> tuple[bytes, int]:
    """The lines after `ply`, and where the data starts."""
    with path.open("rb") as file:
        start = file.read(2**13)
        if b"\nend_header" not in start[:-64]:
            start += file.read(limits.PLY_HEADER.most - len(start))
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("is UTF-16 text, which PLY does not allow. Save it as UTF-8 or ASCII.")
    first = re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)", start, re.IGNORECASE)
    if not first:
        raise InputError("does not start with `ply`, so it is not a PLY file. Check its extension.")
    # Binary data may itself start with a line feed, so a lone CR ends the header only if it ends every line.
    last = re.search(
        rb"[\r\n][ \t]*end_header[ \t]*" + (rb"\r" if first[1] == b"\r" else rb"(\r?\n|\Z)"), start
    )
    if not last:
        raise InputError(
            f"has no end_header within the limit of {limits.PLY_HEADER.most:,} bytes. "
            "It was cut short or is damaged; export it again."
        )
    return start[first.end() : last.start()], last.end()
