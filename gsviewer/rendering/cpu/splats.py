"""Splats blended front to back, as gsplat blends them, with overlays at their depth among them."""

from typing import Any

import numpy as np

from gsviewer.rendering.cloud import Cloud, Vector, View
from gsviewer.rendering.cpu.bins import DEPTH, Bins, advance, bin_records, has_more, open_tile
from gsviewer.rendering.cpu.blocks import (
    BLOCKS,
    blank_pixels,
    block_centres,
    blocks_within,
    cropped,
    pixel_centres,
    write_block,
)
from gsviewer.rendering.cpu.lanes import (
    WIDTH,
    absolute,
    anywhere,
    as_bits,
    everywhere,
    exp2,
    load,
    maximum,
    minimum,
    negated,
    store,
    where,
)
from gsviewer.rendering.cpu.layer import ALPHA, DISTANCE, Layer, layer_block
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import (
    Pointer,
    ahead,
    bits_to_float,
    count_bits,
    inlined,
    kernel,
    scratch,
)
from gsviewer.rendering.cpu.projection import BLUE, GREEN, RED, ROW, X, Y
from gsviewer.rendering.cpu.splat_projection import (
    LENGTH,
    LOG_FAINTEST,
    LOG_OPACITY,
    REACH,
    U_X,
    U_Y,
    V_Y,
    project_splats,
)
from gsviewer.rendering.cpu.threads import on_every_core
from gsviewer.rendering.picture import Pixels

# What a block keeps, after red, green and blue. _CLEAR is transmittance, negated once a pixel has stopped.
_CLEAR, _HIT_DEPTH, _HIT_ROW, _STATE = range(3, 7)
_TILE_STATE = BLOCKS * _STATE * WIDTH
# Under an overlay it also keeps the colour that the overlay adds, and its depth until the splats pass it.
_PENDING, _OVERLAID = 3, 4
_TILE_OVERLAID = BLOCKS * _OVERLAID * WIDTH

_STOP = 1e-4
_UNSEEN = 1 / 512  # whatever lies behind this transmittance changes a pixel by under half a level


def draw_splats(cloud: Cloud, view: View, background: Vector, layer: Layer) -> Pixels:
    bins = bin_records(project_splats, cloud.drawn, LENGTH, view.width, view.height, cloud, view)
    pixels = blank_pixels(view.width, view.height)
    on_every_core(_draw_tiles, bins.tiles, bins, layer, background, pixels)
    return cropped(pixels, view.width, view.height)


@kernel
def _draw_tiles(
    queue: Any, worker: int, bins: Bins, layer: Layer, background: Vector, pixels: Pixels
) -> None:
    states, overlaid = scratch(_TILE_STATE, np.float32), scratch(_TILE_OVERLAID, np.float32)
    height, width = pixels.depth.shape
    for tile in claimed(queue):
        walk, left, top = open_tile(bins, tile, worker)
        inside = live = blocks_within(0, 0, (width - left - 1) >> 2, (height - top - 1) >> 2)
        covered = pending = layer.covered[tile]
        for block in set_bits(inside):
            for field in range(_STATE):
                store(states, block * _STATE + field, everywhere(1 if field == _CLEAR else 0))
            if covered >> block & 1:
                for channel in range(3):
                    store(overlaid, block * _OVERLAID + channel, everywhere(0))
                store(overlaid, block * _OVERLAID + _PENDING, load(layer_block(layer, tile, block), DISTANCE))

        while live and has_more(bins, walk):
            walk, record, blocks = advance(bins, walk, left, top)
            blocks &= live
            x, y = record[X] - np.float32(left), record[Y] - np.float32(top)
            if count_bits(blocks) > 6:
                blocks &= _blocks_reached(record, x, y)
            for block in set_bits(blocks & pending):
                state, added = (
                    ahead(states, block * _STATE * WIDTH),
                    ahead(overlaid, block * _OVERLAID * WIDTH),
                )
                if not _pass_overlay(state, added, layer_block(layer, tile, block), record[DEPTH]):
                    pending &= ~(1 << block)
            live &= ~_blend(states, blocks, record, x, y)

        for block in set_bits(inside):
            state, added = ahead(states, block * _STATE * WIDTH), ahead(overlaid, block * _OVERLAID * WIDTH)
            clear = absolute(load(state, _CLEAR))
            red = load(state, 0) + clear * background[0]
            green = load(state, 1) + clear * background[1]
            blue = load(state, 2) + clear * background[2]
            if covered >> block & 1:
                _pass_overlay(state, added, layer_block(layer, tile, block), np.float32(np.inf))
                rest = 1 - load(layer_block(layer, tile, block), ALPHA)
                red, green = red * rest + load(added, 0), green * rest + load(added, 1)
                blue = blue * rest + load(added, 2)
            depth = where(clear <= 0.5, load(state, _HIT_DEPTH), np.inf)
            rows = where(clear <= 0.5, load(state, _HIT_ROW), bits_to_float(-1))
            write_block(pixels, left + 4 * (block & 7), top + 4 * (block >> 3), red, green, blue, depth, rows)


@inlined
def _blocks_reached(record: Pointer, x: float, y: float) -> int:
    """The blocks that the splat's ellipse may touch, which for a slanted one are far fewer than its box's."""
    half = np.float32(1.5)  # from a block's centre to its outer pixels' centres
    slack_u, slack_v = half * (record[U_X] + abs(record[U_Y])), half * record[V_Y]
    blocks = 0
    for quarter in range(4):
        dx, dy = block_centres(quarter)
        dx, dy = dx - x, dy - y
        u = maximum(absolute(dx * record[U_X] + dy * record[U_Y]) - slack_u, 0)
        v = maximum(absolute(dy * record[V_Y]) - slack_v, 0)
        blocks |= as_bits(u * u + v * v <= record[REACH]) << WIDTH * quarter
    return blocks


@inlined
def _blend(states: Pointer, blocks: int, record: Pointer, x: float, y: float) -> int:
    """Blends one splat into `blocks`. Returns those of them that nothing more can show through."""
    u_x, u_y, v_y, log_opacity = record[U_X], record[U_Y], record[V_Y], record[LOG_OPACITY]
    red, green, blue, depth, row = record[RED], record[GREEN], record[BLUE], record[DEPTH], record[ROW]
    u_0, v_0, full = -x * u_x - y * u_y, -y * v_y, 0
    for block in set_bits(blocks):
        state = ahead(states, block * _STATE * WIDTH)
        across, down = pixel_centres(block)
        u, v = across * u_x + (down * u_y + u_0), down * v_y + v_0
        power = log_opacity - v * v - u * u
        clear = load(state, _CLEAR)
        weight = where(power >= LOG_FAINTEST, minimum(exp2(power), 0.999), 0) * clear
        after = clear - weight
        going = after > _STOP
        weight = where(going, weight, 0)
        after = where(going, after, negated(absolute(clear)))
        store(state, _CLEAR, after)
        store(state, 0, load(state, 0) + weight * red)
        store(state, 1, load(state, 1) + weight * green)
        store(state, 2, load(state, 2) + weight * blue)
        store(state, _HIT_DEPTH, where(clear > 0.5, depth, load(state, _HIT_DEPTH)))
        store(state, _HIT_ROW, where(clear > 0.5, row, load(state, _HIT_ROW)))
        full |= (not anywhere(after > _UNSEEN)) << block
    return full


@inlined
def _pass_overlay(state: Pointer, added: Pointer, overlay: Pointer, depth: float) -> bool:
    """Where splats have reached the overlay, notes how it shows through them. True if some of it remains."""
    waiting = load(added, _PENDING)
    reached = (waiting <= depth) & (waiting < np.inf)
    if anywhere(reached):
        clear, alpha = absolute(load(state, _CLEAR)), load(overlay, ALPHA)
        for channel in range(3):
            shown = alpha * load(state, channel) + clear * load(overlay, channel)
            store(added, channel, where(reached, shown, load(added, channel)))
        waiting = where(reached, np.inf, waiting)
        store(added, _PENDING, waiting)
    return bool(anywhere(waiting < np.inf))
