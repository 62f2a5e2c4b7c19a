"""Overlays drawn into a layer, anti-aliased by each pixel's distance from a stroke."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gsviewer.rendering.camera import Camera
from gsviewer.rendering.cloud import to_view
from gsviewer.rendering.cpu import layer as fields
from gsviewer.rendering.cpu.bins import Bins, advance, bin_records, has_more, open_tile
from gsviewer.rendering.cpu.blocks import block_centres, pixel_centres
from gsviewer.rendering.cpu.lanes import (
    WIDTH,
    Lanes,
    absolute,
    as_bits,
    everywhere,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from gsviewer.rendering.cpu.layer import Layer, empty_layer, layer_block, take_slot
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import Pointer, inlined, kernel
from gsviewer.rendering.cpu.stroke_projection import (
    ALPHA,
    DX,
    DY,
    HOLLOW,
    INVERSE_DZ,
    INVERSE_Z,
    LENGTH,
    RADIUS,
    RED,
    X,
    Y,
    project_strokes,
)
from gsviewer.rendering.cpu.threads import on_every_core
from gsviewer.rendering.overlays import Overlay
from gsviewer.rendering.strokes import stroke_table

_SLACK = 0.5 + 1.5 * 2**0.5  # the soft edge, and the way from a block's centre to its corner pixel


def draw_layer(overlays: Sequence[Overlay], camera: Camera) -> Layer:
    layer = empty_layer(camera.width, camera.height, writable=bool(overlays))
    if overlays:
        table, view = stroke_table(overlays, camera), to_view(camera)
        bins = bin_records(project_strokes, table.shape[1], LENGTH, view.width, view.height, table, view)
        on_every_core(_draw_tiles, bins.tiles, bins, layer)
    return layer


@kernel
def _draw_tiles(queue: Any, worker: int, bins: Bins, layer: Layer) -> None:
    for tile in claimed(queue):
        walk, left, top = open_tile(bins, tile, worker)
        covered = 0
        while has_more(bins, walk):
            walk, record, blocks = advance(bins, walk, left, top)
            x, y = record[X] - np.float32(left), record[Y] - np.float32(top)
            inverse = np.float32(1) / max(
                record[DX] * record[DX] + record[DY] * record[DY], np.float32(1e-12)
            )
            near = 0
            for quarter in range(4):
                if blocks >> WIDTH * quarter & 0xFFFF:
                    dx, dy = block_centres(quarter)
                    gap, _ = _gap(record, dx - x, dy - y, inverse)
                    near |= as_bits(gap < record[RADIUS] + _SLACK) << WIDTH * quarter
            blocks &= near
            if blocks and not covered:
                take_slot(layer, tile)
            for block in set_bits(blocks & ~covered):
                for field in range(fields.FIELDS):
                    blank = np.inf if field == fields.DISTANCE else 0.0
                    store(layer_block(layer, tile, block), field, everywhere(blank))
            covered |= blocks
            for block in set_bits(blocks):
                dx, dy = pixel_centres(block)
                gap, along = _gap(record, dx - x, dy - y, inverse)
                _paint(layer_block(layer, tile, block), record, gap, along)
        layer.covered[tile] = covered


@inlined
def _gap(record: Pointer, dx: Lanes, dy: Lanes, inverse_squared_length: float) -> tuple[Lanes, Lanes]:
    """The distance from the middle of the stroke's ink, and the share of the segment up to there."""
    along = minimum(maximum((dx * record[DX] + dy * record[DY]) * inverse_squared_length, 0), 1)
    dx, dy = dx - along * record[DX], dy - along * record[DY]
    return absolute(sqrt(dx * dx + dy * dy) - record[HOLLOW]), along


@inlined
def _paint(block: Pointer, record: Pointer, gap: Lanes, along: Lanes) -> None:
    cover = minimum(maximum(record[RADIUS] + np.float32(0.5) - gap, 0), minimum(2 * record[RADIUS], 1))
    alpha = cover * minimum(record[ALPHA], 1)
    depth = 1 / maximum(along * record[INVERSE_DZ] + record[INVERSE_Z], 1e-30)
    old_alpha, old_depth = load(block, fields.ALPHA), load(block, fields.DISTANCE)
    over = depth <= old_depth
    kept, added = where(over, 1 - alpha, 1), where(over, alpha, alpha * (1 - old_alpha))
    for channel in range(3):
        store(block, channel, load(block, channel) * kept + added * record[RED + channel])
    store(block, fields.ALPHA, old_alpha * kept + added)
    # A pixel has room for one depth, which goes to whatever shows most in it.
    store(block, fields.DISTANCE, where(added > old_alpha * kept, depth, old_depth))
