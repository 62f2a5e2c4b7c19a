"""Overlays as colour, alpha and depth for each pixel, which every renderer then sets among its Gaussians."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsviewer.rendering.cpu.blocks import BLOCKS, TILE
from gsviewer.rendering.cpu.lanes import WIDTH
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import Pointer, ahead, inlined, kernel, pointer
from gsviewer.rendering.cpu.threads import on_every_core

# A block's fields, after red, green and blue, which are multiplied by alpha.
ALPHA, DISTANCE, FIELDS = 3, 4, 5


class Layer(NamedTuple):
    covered: NDArray[np.int64]  # (tiles,), a bit for each block that holds anything
    # Covered tiles take slots in turn, so that a few lines on a large picture touch little memory.
    slots: NDArray[np.int64]  # (tiles,)
    free: NDArray[np.int64]  # the queue of slots
    values: NDArray[np.float32]  # (slots, BLOCKS, FIELDS, WIDTH), unwritten in the other blocks


def empty_layer(width: int, height: int, *, writable: bool = False) -> Layer:
    tiles = -(-width // TILE) * -(-height // TILE)
    covered, slots = np.zeros((2, tiles), np.int64)
    values = np.empty((tiles * writable, BLOCKS, FIELDS, WIDTH), np.float32)
    return Layer(covered, slots, np.array([0, tiles], np.int64), values)


@inlined
def layer_block(layer: Layer, tile: int, block: int) -> Pointer:
    return ahead(pointer(layer.values), (pointer(layer.slots)[tile] * BLOCKS + block) * FIELDS * WIDTH)


@inlined
def take_slot(layer: Layer, tile: int) -> None:
    for slot in claimed(layer.free):
        layer.slots[tile] = slot
        break


def lay_over(
    layer: Layer,
    rgb: NDArray[np.uint8],
    depth: NDArray[np.float32],
    clear: NDArray[np.float32] | None = None,
    background: tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> None:
    """Sets the layer into a finished picture of one surface, which lets `clear` (H, W) of it through."""
    if layer.covered.any():
        clear = np.empty((0, 0), np.float32) if clear is None else clear
        on_every_core(_lay_over, len(layer.covered), layer, rgb, depth, clear, background)


@kernel
def _lay_over(
    queue: Any, worker: int, layer: Layer, rgb: Any, depth: Any, clear: Any, background: Any
) -> None:
    height, width = depth.shape
    across = (width + TILE - 1) // TILE
    for tile in claimed(queue):
        for block in set_bits(layer.covered[tile]):
            left, top = tile % across * TILE + 4 * (block & 7), tile // across * TILE + 4 * (block >> 3)
            for lane in range(WIDTH):
                x, y, values = (
                    left + (lane & 3),
                    top + (lane >> 2),
                    ahead(layer_block(layer, tile, block), lane),
                )
                alpha = values[ALPHA * WIDTH]
                if x >= width or y >= height or alpha == 0:
                    continue
                hidden = values[DISTANCE * WIDTH] > depth[y, x]
                through = (clear[y, x] if len(clear) else 0.0) if hidden else 1.0
                for channel in range(3):
                    behind = 255 * background[channel] if hidden else rgb[y, x, channel]
                    level = rgb[y, x, channel] + through * (255 * values[channel * WIDTH] - alpha * behind)
                    rgb[y, x, channel] = min(max(level + 0.5, 0), 255)
