"""The tables that follow a PLY's header, one for each element."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from gsjepa.errors import InputError
from gsjepa.io.faults import cut_short
from gsjepa.io.ply_header import Element, read_header

_BLOCK_BYTES = 2**19  # stays in the processor's cache while its columns are sorted out
_THREAD_BYTES = 2**23
_MOST_THREADS = min(os.cpu_count() or 1, 8)


class PlyFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        header = read_header(path)
        self.comments, self.elements = header.comments, header.elements
        self._start, self._ascii = header.size, header.encoding == "ascii"

    @property
    def notes(self) -> list[str]:
        elements = self.elements.values()
        if self._ascii or any(element.has_lists for element in elements):
            return []
        surplus = self._path.stat().st_size - self._start - sum(e.count * e.dtype.itemsize for e in elements)
        if surplus <= len("\r\n"):
            return []
        return [
            f"The file is {surplus:,} bytes longer than its header says, so rows may be missing or garbled."
        ]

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
        dtype, kinds = element.dtype, set(element.columns.values())
        numbers = {name: number for number, name in enumerate(element.columns)}
        arrays = {key: np.empty((element.count, len(cols)), kind) for key, (cols, kind) in groups.items()}
        places = {key: np.array([numbers[name] for name in cols]) for key, (cols, _) in groups.items()}

        def sort_out(block: np.ndarray, first: int) -> None:
            # Most files are all float32, and so a matrix already.
            matrices = {kind: block.view(kind).reshape(-1, len(numbers)) for kind in kinds if len(kinds) == 1}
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
            buffer = np.empty(max(min(_BLOCK_BYTES // dtype.itemsize, len(rows)), 1), dtype)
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
        own, *others = map(range, cuts, cuts[1:])
        with ThreadPoolExecutor(parts) as pool:  # which starts no thread for a small file
            elsewhere = pool.map(read_part, others)
            read_part(own)
            list(elsewhere)
        return arrays

    def _locate(self, wanted: str) -> int:
        """Where an element starts, in bytes or (for text) in rows. Raises if the file has no room for it."""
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
        with self._path.open(encoding="latin-1") as file:
            file.seek(self._start)
            lines = [line for line in file if not line.isspace()]
        rows, width = lines[skipped : skipped + element.count], len(element.columns)
        whole = len(rows) - (bool(rows) and len(rows[-1].split()) < width)
        if whole < element.count:
            raise cut_short(whole, element.count)
        claimed = sum(other.count for other in self.elements.values())
        if len(lines) > claimed and len(lines[-1].split()) == width:
            raise InputError(f"has more rows than the {element.count:,} in its header. Correct that count.")
        # NumPy's savetxt writes whole numbers as 1.0e+00 too, so all are read as doubles.
        return np.loadtxt(rows, [(name, "f8") for name in element.columns], comments=None, ndmin=1).astype(
            element.dtype
        )
