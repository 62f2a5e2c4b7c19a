"""Solid ellipsoids, ray-cast and lit from the camera."""

from typing import Any

import numpy as np

from gsviewer.rendering.cloud import Cloud, Vector, View
from gsviewer.rendering.cpu.bins import DEPTH, Bins, advance, bin_records, has_more, open_tile
from gsviewer.rendering.cpu.blocks import (
    BLOCKS,
    blank_pixels,
    blocks_within,
    cropped,
    pixel_centres,
    write_block,
)
from gsviewer.rendering.cpu.ellipsoid_projection import (
    LENGTH,
    NORMAL,
    PER_X,
    PER_Y,
    RAY,
    Z,
    project_ellipsoids,
)
from gsviewer.rendering.cpu.lanes import WIDTH, Lanes, anywhere, everywhere, load, minimum, sqrt, store, where
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import Pointer, ahead, bits_to_float, inlined, kernel, scratch
from gsviewer.rendering.cpu.projection import RED, ROW, X, Y, combined, dot, scaled
from gsviewer.rendering.cpu.threads import on_every_core
from gsviewer.rendering.picture import Pixels

# What a block keeps, after red, green and blue.
_HIT_DEPTH, _HIT_ROW, _STATE = range(3, 6)
_TILE_STATE = BLOCKS * _STATE * WIDTH

_AMBIENT = 0.4


def bin_ellipsoids(cloud: Cloud, view: View) -> Bins:
    return bin_records(project_ellipsoids, cloud.drawn, LENGTH, view.width, view.height, cloud, view)


def cast_rays(bins: Bins, view: View, background: Vector) -> Pixels:
    pixels = blank_pixels(view.width, view.height)
    on_every_core(_draw_tiles, bins.tiles, bins, view.near, background, pixels)
    return cropped(pixels, view.width, view.height)


@kernel
def _draw_tiles(queue: Any, worker: int, bins: Bins, near: float, background: Vector, pixels: Pixels) -> None:
    states = scratch(_TILE_STATE, np.float32)
    height, width = pixels.depth.shape
    for tile in claimed(queue):
        walk, left, top = open_tile(bins, tile, worker)
        inside = live = blocks_within(0, 0, (width - left - 1) >> 2, (height - top - 1) >> 2)
        for block in set_bits(inside):
            for channel in range(3):
                store(states, block * _STATE + channel, everywhere(background[channel]))
            store(states, block * _STATE + _HIT_DEPTH, everywhere(np.inf))
            store(states, block * _STATE + _HIT_ROW, everywhere(bits_to_float(-1)))

        while live and has_more(bins, walk):
            walk, record, blocks = advance(bins, walk, left, top)
            x, y = record[X] - np.float32(left), record[Y] - np.float32(top)
            for block in set_bits(blocks & live):
                state = ahead(states, block * _STATE * WIDTH)
                if anywhere(load(state, _HIT_DEPTH) >= record[DEPTH]):
                    dx, dy = pixel_centres(block)
                    _cast(state, record, dx - x, dy - y, near)
                else:  # this ellipsoid and all later ones lie behind what the block shows
                    live &= ~(1 << block)

        for block in set_bits(inside):
            state = ahead(states, block * _STATE * WIDTH)
            red, green, blue = load(state, 0), load(state, 1), load(state, 2)
            depth, rows = load(state, _HIT_DEPTH), load(state, _HIT_ROW)
            write_block(pixels, left + 4 * (block & 7), top + 4 * (block >> 3), red, green, blue, depth, rows)


@inlined
def _cast(state: Pointer, record: Pointer, dx: Lanes, dy: Lanes, near: float) -> None:
    # Rays start at the centre's depth: from the camera, a small ellipsoid's roots would drown in rounding.
    start = (
        dx * record[PER_X] + dy * record[PER_Y],
        dx * record[PER_X + 1] + dy * record[PER_Y + 1],
        dx * record[PER_X + 2] + dy * record[PER_Y + 2],
    )
    ray = start[0] + record[RAY], start[1] + record[RAY + 1], start[2] + record[RAY + 2]
    inverse = 1 / dot(ray, ray)
    back = dot(start, ray) * inverse
    closest = combined(start, ray, back, 1)
    inside = 1 - dot(closest, closest)
    half_chord = sqrt(inside * inverse)  # NaN where the ray misses, which fails both tests of depth
    depth = (1 - back - half_chord) * record[Z]
    hit = (depth < load(state, _HIT_DEPTH)) & (depth >= near)
    if anywhere(hit):
        stretch = record[NORMAL], record[NORMAL + 1], record[NORMAL + 2]
        normal = scaled(combined(closest, ray, half_chord, 1), stretch)
        facing = minimum(sqrt(inside / (inverse * dot(normal, normal))), 1)
        light = facing * (1.5 - 0.5 * facing) * (1 - _AMBIENT) + _AMBIENT  # lifts floors seen at a slant
        for channel in range(3):
            store(state, channel, where(hit, light * record[RED + channel], load(state, channel)))
        store(state, _HIT_DEPTH, where(hit, depth, load(state, _HIT_DEPTH)))
        store(state, _HIT_ROW, where(hit, record[ROW], load(state, _HIT_ROW)))
