"""Which records each tile must draw, nearest first.

A record is a few floats about one splat, ellipsoid or stroke. It starts with its box of blocks and its depth.
Each chunk of the input fills its own stretch of records, so that threads share nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cpu.blocks import TILE, blocks_within
from gsviewer.rendering.cpu.loops import claimed
from gsviewer.rendering.cpu.machine import (
    Pointer,
    ahead,
    float_to_bits,
    inlined,
    kernel,
    pointer,
    prefetch,
)
from gsviewer.rendering.cpu.sorting import sort_entries
from gsviewer.rendering.cpu.threads import CORES, on_every_core

LEFT, TOP, RIGHT, BOTTOM, DEPTH, HEADER = range(6)

END = 2**63 - 1  # closes each tile's entries, which are depth << 32 | record
_INDEX = 2**32 - 1
_LOOK_AHEAD = 8


class Records(NamedTuple):
    values: NDArray[np.float32]  # (N, length)
    chunk: int  # chunk c starts at record c * chunk
    filled: NDArray[np.int64]  # (chunks,)
    counts: NDArray[np.int64]  # (chunks, tiles + 1), the entries that each chunk has for each bin
    across: int  # tiles in a line
    # A record over more tiles than this goes once into the last bin, which every tile reads. That bounds
    # the memory however large Gaussians are.
    most_tiles: int


class Bins(NamedTuple):
    records: NDArray[np.float32]
    chunk: int
    filled: NDArray[np.int64]
    entries: NDArray[np.int64]
    starts: NDArray[np.int64]  # (tiles + 2,)
    spare: NDArray[np.int64]  # (workers, the longest bin), for sorting
    across: int
    tiles: int


def bin_records(
    project: Callable[..., None], count: int, length: int, width: int, height: int, *inputs: Any
) -> Bins:
    """Bins the records, `length` floats each, that the kernel `project` makes of `count` inputs."""
    across = -(-width // TILE)
    tiles = across * -(-height // TILE)
    chunk = max(-(-count // (4 * CORES)), 2048)
    chunks = -(-count // chunk)
    counts = np.zeros((chunks, tiles + 1), np.int64)
    values = _on_cache_lines(count * length).reshape(count, length)
    records = Records(values, chunk, np.zeros(chunks, np.int64), counts, across, max(32, tiles // 16))
    on_every_core(project, chunks, records, *inputs)

    sizes = counts.sum(0) + 1
    starts = np.append(0, sizes.cumsum())
    entries = np.empty(starts[-1] + _LOOK_AHEAD, np.int64)
    entries[starts[1:] - 1] = END
    on_every_core(_scatter, chunks, records, counts.cumsum(0) - counts + starts[:-1], entries)
    entries[starts[-2] : starts[-1]].sort()
    spare = np.empty((CORES, sizes[:-1].max()), np.int64)
    return Bins(values, chunk, records.filled, entries, starts, spare, across, tiles)


def written_records(bins: Bins) -> NDArray[np.float32]:
    stretches = [bins.records[chunk * bins.chunk :][:filled] for chunk, filled in enumerate(bins.filled)]
    return np.concatenate([bins.records[:0], *stretches])


def _on_cache_lines(floats: int) -> NDArray[np.float32]:
    room = np.empty(floats + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + floats]


@inlined
def _tile_box(records: Records, record: Pointer) -> tuple[int, int, int, int]:
    """First tile, tiles across, tiles down and the step between lines. Large records get the last bin."""
    left, top = int(record[LEFT]) >> 3, int(record[TOP]) >> 3
    wide, high = (int(record[RIGHT]) >> 3) - left + 1, (int(record[BOTTOM]) >> 3) - top + 1
    if wide * high > records.most_tiles:
        return records.counts.shape[1] - 1, 1, 1, 0
    return top * records.across + left, wide, high, records.across


@inlined
def chunk_start(records: Records, chunk: int) -> Pointer:
    return ahead(pointer(records.values), chunk * records.chunk * records.values.shape[1])


@inlined
def count_record(records: Records, chunk: int, record: Pointer) -> None:
    counts = ahead(pointer(records.counts), chunk * records.counts.shape[1])
    first, wide, high, step = _tile_box(records, record)
    for y in range(high):
        for x in range(wide):
            counts[first + y * step + x] += 1


@kernel
def _scatter(queue: Any, worker: int, records: Records, cursors: Any, entries: Any) -> None:
    out = pointer(entries)
    for chunk in claimed(queue):
        cursor = ahead(pointer(cursors), chunk * cursors.shape[1])
        for index in range(chunk * records.chunk, chunk * records.chunk + records.filled[chunk]):
            record = ahead(pointer(records.values), index * records.values.shape[1])
            entry = float_to_bits(record[DEPTH]) << 32 | index  # positive floats sort as their bits do
            first, wide, high, step = _tile_box(records, record)
            for y in range(high):
                for x in range(wide):
                    tile = first + y * step + x
                    out[cursor[tile]] = entry
                    cursor[tile] += 1


class Walk(NamedTuple):
    """How far a tile has come through its own entries and the large records."""

    own: int
    large: int


@inlined
def open_tile(bins: Bins, tile: int, worker: int) -> tuple[Walk, int, int]:
    """Sorts a tile's entries. Returns the walk through them, and the pixel at the tile's corner."""
    start = bins.starts[tile]
    spare = ahead(pointer(bins.spare), worker * bins.spare.shape[1])
    sort_entries(ahead(pointer(bins.entries), start), bins.starts[tile + 1] - start - 1, spare)
    return Walk(start, bins.starts[bins.tiles]), tile % bins.across * TILE, tile // bins.across * TILE


@inlined
def has_more(bins: Bins, walk: Walk) -> bool:
    entries = pointer(bins.entries)
    return bool(min(entries[walk.own], entries[walk.large]) != END)


@inlined
def advance(bins: Bins, walk: Walk, x: int, y: int) -> tuple[Walk, Pointer, int]:
    """The next record, and the blocks that its box covers in the tile whose corner is pixel (x, y)."""
    entries, records, length = pointer(bins.entries), pointer(bins.records), bins.records.shape[1]
    prefetch(ahead(records, (entries[walk.own + _LOOK_AHEAD] & _INDEX) * length))
    own = entries[walk.own] < entries[walk.large]
    record = ahead(records, (min(entries[walk.own], entries[walk.large]) & _INDEX) * length)
    x, y = x >> 2, y >> 2
    blocks = blocks_within(
        int(record[LEFT]) - x, int(record[TOP]) - y, int(record[RIGHT]) - x, int(record[BOTTOM]) - y
    )
    return Walk(walk.own + own, walk.large + 1 - own), record, blocks
