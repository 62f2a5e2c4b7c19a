"""The picture as tiles of 8x8 blocks of 4x4 pixels: a block is one set of lanes, and a tile's are 64 bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from gsviewer.rendering.cpu.lanes import (
    INTS,
    LANES,
    WIDTH,
    Lanes,
    load,
    maximum,
    minimum,
    shuffle,
)
from gsviewer.rendering.cpu.machine import Pointer, ahead, inlined, instruction, pointer
from gsviewer.rendering.picture import Pixels

BLOCK = 4
TILE = 32
BLOCKS = 64

# Pixel centres from a tile's corner: for each block, the x of its lanes and then their y.
_PIXELS = np.array(
    [
        np.add(np.divmod(np.arange(WIDTH), 4), 4 * np.c_[list(divmod(block, 8))])[::-1] + 0.5
        for block in range(64)
    ],
    np.float32,
)
# Block centres from a tile's corner: for each sixteen blocks, their x and then their y.
_CENTRES = np.ascontiguousarray(_PIXELS.mean(-1).reshape(4, WIDTH, 2).mT)

# glibc hands freed memory straight back to the system until it has seen a larger block freed. Without this
# one, each frame of a small scene spends a third of its time in page faults.
np.empty(30 * 2**20, np.uint8)


def blank_pixels(width: int, height: int) -> Pixels:
    """Unwritten, and rounded up to whole blocks."""
    shape = (-(-height // BLOCK) * BLOCK, -(-width // BLOCK) * BLOCK)
    return Pixels(np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32), np.empty(shape, np.int32))


def cropped(pixels: Pixels, width: int, height: int) -> Pixels:
    return Pixels._make(np.ascontiguousarray(plane[:height, :width]) for plane in pixels)


@inlined
def pixel_centres(block: int) -> tuple[Lanes, Lanes]:
    return load(pointer(_PIXELS), 2 * block), load(pointer(_PIXELS), 2 * block + 1)


@inlined
def block_centres(quarter: int) -> tuple[Lanes, Lanes]:
    """Those of blocks 16 * `quarter` onwards."""
    return load(pointer(_CENTRES), 2 * quarter), load(pointer(_CENTRES), 2 * quarter + 1)


@inlined
def blocks_within(left: int, top: int, right: int, bottom: int) -> Any:
    """The bits of a tile's blocks from (left, top) to (right, bottom), which may reach past the tile."""
    line = (255 << min(max(left, 0), 8)) & (255 >> min(max(7 - right, 0), 8))
    if top > 7 or bottom < 0:
        return 0
    lines = (0x0101010101010101 << 8 * max(top, 0)) & (0x0101010101010101 >> 8 * max(7 - bottom, 0))
    return np.int64(np.uint64(line) * np.uint64(lines))  # a signed overflow would be undefined


@inlined
def write_block(
    pixels: Pixels, x: int, y: int, red: Lanes, green: Lanes, blue: Lanes, depth: Lanes, rows: Lanes
) -> None:
    """Writes the block whose corner is pixel (x, y). `rows` holds the bits of integers."""
    width = pixels.depth.shape[1]
    first = y * width + x
    _store_colours(ahead(pointer(pixels.rgb), 3 * first), 3 * width, _level(red), _level(green), _level(blue))
    _store_lines(ahead(pointer(pixels.depth), first), width, depth)
    _store_lines(ahead(pointer(pixels.rows), first), width, rows)


@inlined
def _level(colour: Lanes) -> Lanes:
    return minimum(maximum(colour * 255 + 0.5, 0), 255)


def _emit_lines(builder: Any, start: Pointer, stride: Any, vector: Any, order: list[int]) -> None:
    """Stores the items of `vector` that `order` names, a quarter to each of four lines."""
    length = len(order) // BLOCK
    for line in range(BLOCK):
        part = shuffle(builder, vector, vector, order[line * length : (line + 1) * length])
        place = builder.gep(start, [builder.mul(stride, stride.type(line))])
        builder.store(part, builder.bitcast(place, part.type.as_pointer()), align=1)


@instruction
def _store_lines(_: Any, start: Any, stride: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _emit_lines(builder, values[0], values[1], values[2], list(range(WIDTH)))

    return types.void(start, types.int64, LANES), emit


@instruction
def _store_colours(_: Any, start: Any, stride: Any, red: Any, green: Any, blue: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        words = INTS(0)
        for channel, levels in enumerate(values[2:]):
            words = builder.or_(words, builder.shl(builder.fptosi(levels, INTS), INTS(8 * channel)))
        rgbx = builder.bitcast(words, ir.VectorType(ir.IntType(8), 4 * WIDTH))
        _emit_lines(builder, values[0], values[1], rgbx, [byte for byte in range(4 * WIDTH) if byte % 4 < 3])

    return types.void(start, types.int64, LANES, LANES, LANES), emit
