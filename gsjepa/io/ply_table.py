"""The PLY container: a text header, then one table for each element."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from io import TextIOWrapper
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import cut_short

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
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
_BLOCK_BYTES = 2**19  # stays in the processor's cache while its columns are sorted out
_THREAD_BYTES = 2**23
_MOST_THREADS = 8


@dataclass
class Element:
    count: int
    columns: dict[str, np.dtype] = field(default_factory=dict)
    has_lists: bool = False

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(list(self.columns.items()))


class PlyFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.comments: list[str] = []
        self.elements: dict[str, Element] = {}
        lines, self._start = _header_lines(path)
        for line in lines:
            match line.split():
                case ["format", encoding, *_]:
                    self._ascii, order = encoding == "ascii", _BYTE_ORDERS[encoding]
                case ["element", name, count]:
                    element = self.elements[name] = Element(limits.GAUSSIANS.check(int(count)))
                case ["property", "list", *_]:
                    element.has_lists = True
                case ["property", kind, *words] if kind in _TYPES and " ".join(words) not in element.columns:
                    element.columns[" ".join(words)] = np.dtype(_TYPES[kind]).newbyteorder(order)
                case ["format" | "element" | "property", *_]:
                    raise InputError(f"has a faulty or repeated header line, {line!r}. Export it again.")
                case ["comment", *_]:
                    self.comments.append(line.strip().removeprefix("comment").strip())

    def table(self, name: str) -> np.ndarray:
        """The rows of an element, as a structured array."""
        element, start = self.elements[name], self._locate(name)
        if not element.count:
            return np.empty(0, element.dtype)
        if not self._ascii:
            return np.fromfile(self._path, element.dtype, element.count, offset=start)
        return self._text_table(element, start)

    def gather(self, groups: Mapping[str, tuple[Sequence[str], np.dtype]]) -> dict[str, np.ndarray]:
        """Each group of the vertices' columns as one (N, columns) array of the given type."""
        element, start = self.elements["vertex"], self._locate("vertex")
        dtype, names = element.dtype, list(element.columns)
        arrays = {key: np.empty((element.count, len(cols)), kind) for key, (cols, kind) in groups.items()}
        places = {key: np.array([names.index(name) for name in cols]) for key, (cols, _) in groups.items()}

        def sort_out(block: np.ndarray, first: int) -> None:
            matrices = {}
            for key, array in arrays.items():
                target = array[first : first + len(block)]
                if len(places[key]) == 1:
                    target[:, 0] = block[groups[key][0][0]]
                    continue
                if array.dtype not in matrices:
                    matrices[array.dtype] = structured_to_unstructured(block, array.dtype)
                np.take(matrices[array.dtype], places[key], axis=1, out=target, mode="clip")

        @np.errstate(all="ignore")
        def read_part(rows: range) -> None:
            buffer = np.empty(max(_BLOCK_BYTES // dtype.itemsize, 1), dtype)
            with self._path.open("rb") as file:
                file.seek(start + rows.start * dtype.itemsize)
                for first in rows[:: len(buffer)]:
                    block = buffer[: rows.stop - first]
                    if file.readinto(block.view(np.uint8).data) != block.nbytes:
                        raise cut_short(first, element.count)
                    sort_out(block, first)

        if self._ascii:
            sort_out(self.table("vertex"), 0)
            return arrays
        parts = min(1 + element.count * dtype.itemsize // _THREAD_BYTES, _MOST_THREADS)
        cuts = [element.count * part // parts for part in range(parts + 1)]
        with ThreadPoolExecutor(parts) as pool:
            list(pool.map(read_part, map(range, cuts, cuts[1:])))
        return arrays

    def _locate(self, wanted: str) -> int:
        """Where an element starts, in bytes or (for text) in rows, once the file is known to have room for it."""
        room, start = self._path.stat().st_size - self._start, 0 if self._ascii else self._start
        for name, element in self.elements.items():
            if element.has_lists and element.count and (name == wanted or not self._ascii):
                raise InputError(f"has list properties in its {name} element. Export Gaussians or points.")
            row_bytes = len(element.columns) if self._ascii else element.dtype.itemsize
            if room < element.count * row_bytes:
                if self._ascii:
                    raise InputError(f"is too short for its {element.count:,} rows. It was cut short.")
                raise cut_short(room // row_bytes, element.count)
            if name == wanted:
                break
            room -= element.count * row_bytes
            start += element.count * (1 if self._ascii else row_bytes)
        return start

    def _text_table(self, element: Element, skipped: int) -> np.ndarray:
        with self._path.open("rb") as file:
            file.seek(self._start)
            lines = [line for line in TextIOWrapper(file, "latin-1") if not line.isspace()]
        rows, width = lines[skipped : skipped + element.count], len(element.columns)
        whole = len(rows) - (bool(rows) and len(rows[-1].split()) < width)
        if whole < element.count:
            raise cut_short(whole, element.count)
        # NumPy's savetxt writes whole numbers as 1.0e+00 too, so all are read as doubles.
        return np.loadtxt(rows, [(name, "f8") for name in element.columns], comments=None, ndmin=1).astype(
            element.dtype
        )


def _header_lines(path: Path) -> tuple[list[str], int]:
    """The lines after `ply`, and where the data starts."""
    with path.open("rb") as file:
        start = file.read(2**13)
        if b"\nend_header" not in start[:-64]:
            start += file.read(limits.PLY_HEADER.most - len(start))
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
    lines = start[first.end() : last.start()].splitlines()
    return [line.decode(errors="replace") for line in lines], last.end()
