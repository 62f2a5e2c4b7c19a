"""What splats and ellipsoids share on their way from rows to records.

Rows pass through a batch on the stack, in which each field of sixteen rows is one set of lanes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gsviewer.rendering.cloud import Cloud, View
from gsviewer.rendering.cpu.bins import BOTTOM, HEADER, LEFT, RIGHT, TOP, Records, chunk_start, count_record
from gsviewer.rendering.cpu.harmonics import store_basis
from gsviewer.rendering.cpu.lanes import (
    WIDTH,
    Lanes,
    absolute,
    as_bits,
    floor,
    load,
    maximum,
    minimum,
    store,
    where,
)
from gsviewer.rendering.cpu.loops import claimed, set_bits
from gsviewer.rendering.cpu.machine import (
    Pointer,
    ahead,
    bits_to_float,
    float_to_bits,
    inlined,
    pointer,
    scratch,
)

Triple = tuple[Lanes, Lanes, Lanes]

# Fields of a record, after its header. Those from SHAPE on are the style's own.
X, Y, ROW, RED, GREEN, BLUE, SHAPE = range(HEADER, HEADER + 7)

# Fields of a batch: first those of a record, then what was read and the harmonics' basis.
_MEAN, _QUAT, _SCALE, _OPACITY, _GAIN, _BASIS, _FIELDS = 24, 27, 31, 34, 35, 36, 51
BATCH = _FIELDS * WIDTH


@inlined
def read_rows(cloud: Cloud, first: int, batch: Pointer) -> None:
    """Reads sixteen rows into a batch. Past the last row, it repeats that one."""
    means, quats, scales = pointer(cloud.means), pointer(cloud.quats), pointer(cloud.scales)
    thinned = len(cloud.rows) > 0
    for lane in range(WIDTH):
        place, index = ahead(batch, lane), min(first + lane, cloud.drawn - 1)
        row = pointer(cloud.rows)[index] if thinned else index
        for axis in range(3):
            place[(_MEAN + axis) * WIDTH] = means[3 * row + axis] - cloud.eye[axis]
            place[(_SCALE + axis) * WIDTH] = scales[3 * row + axis]
        for part in range(4):
            place[(_QUAT + part) * WIDTH] = quats[4 * row + part]
        place[_OPACITY * WIDTH] = pointer(cloud.opacities)[row]
        place[_GAIN * WIDTH] = pointer(cloud.gains)[index] if thinned else np.float32(1)
        place[ROW * WIDTH] = bits_to_float(row)


@inlined
def dot(a: Any, b: Any) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def scaled(a: Triple, b: Any) -> Triple:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def combined(a: Triple, b: Triple, of_b: Lanes, factor: Lanes) -> Triple:
    """(a - b * of_b) * factor."""
    return (a[0] - b[0] * of_b) * factor, (a[1] - b[1] * of_b) * factor, (a[2] - b[2] * of_b) * factor


@inlined
def _triple(batch: Pointer, field: int) -> Triple:
    return load(batch, field), load(batch, field + 1), load(batch, field + 2)


@inlined
def _turned(matrix: Any, vector: Any) -> Triple:
    return dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)


@inlined
def seen_from(view: View, cloud: Cloud, batch: Pointer) -> Any:
    """A batch in the camera's frame: means, the rows of their rotations, scales, opacities and gains.

    The opacity is 0 where a row holds NaN or lies nearer than the near plane.
    """
    mean = _turned((view.right, view.down, view.forward), _triple(batch, _MEAN))
    w, (x, y, z) = load(batch, _QUAT), _triple(batch, _QUAT + 1)
    squared = w * w + x * x + y * y + z * z
    two = 2 / maximum(squared, 1e-37)  # a zero quaternion is the identity
    axes = (
        (1 - two * (y * y + z * z), two * (x * y + w * z), two * (x * z - w * y)),
        (two * (x * y - w * z), 1 - two * (x * x + z * z), two * (y * z + w * x)),
        (two * (x * z + w * y), two * (y * z - w * x), 1 - two * (x * x + y * y)),
    )
    rotation = _turned(axes, view.right), _turned(axes, view.down), _turned(axes, view.forward)
    a, b, c = _triple(batch, _SCALE)
    opacity = load(batch, _OPACITY)
    finite = mean[0] * 0 + mean[1] * 0 + mean[2] * 0 + a * 0 + b * 0 + c * 0 + squared * 0 + opacity * 0 < 1
    opacity = where(finite & (mean[2] >= view.near), minimum(opacity, 1), 0)
    largest = mean[2] * (
        1e7 / view.fx
    )  # so many pixels fill any picture, and their fourth power is a float32
    scales = (
        minimum(absolute(a) * cloud.size, largest),
        minimum(absolute(b) * cloud.size, largest),
        minimum(absolute(c) * cloud.size, largest),
    )
    return mean, rotation, scales, opacity, load(batch, _GAIN)


@inlined
def store_box(view: View, batch: Pointer, left: Lanes, top: Lanes, right: Lanes, bottom: Lanes) -> int:
    """Stores the blocks whose pixel centres a box may hold. Returns the lanes that have any, as bits."""
    left, right = maximum(0, floor(left + 0.5)), minimum(view.width - 1, floor(right - 0.5))
    top, bottom = maximum(0, floor(top + 0.5)), minimum(view.height - 1, floor(bottom - 0.5))
    store(batch, LEFT, left * 0.25)
    store(batch, TOP, top * 0.25)
    store(batch, RIGHT, right * 0.25)
    store(batch, BOTTOM, bottom * 0.25)
    return int(as_bits((left <= right) & (top <= bottom)))


@inlined
def write_records(
    records: Records, chunk: int, record: Pointer, length: int, cloud: Cloud, batch: Pointer, lanes: int
) -> tuple[Pointer, int]:
    """Colours the `lanes` of a batch and writes them from `record` on. Returns the next, and how many."""
    harmonics, written = cloud.sh.shape[1], 0
    if harmonics and lanes:
        store_basis(ahead(batch, _BASIS * WIDTH), _triple(batch, _MEAN))
    for lane in set_bits(lanes):
        place = ahead(batch, lane)
        row = np.int64(float_to_bits(place[ROW * WIDTH]))
        colour, sh = ahead(pointer(cloud.colors), 3 * row), ahead(pointer(cloud.sh), 3 * harmonics * row)
        red, green, blue = colour[0], colour[1], colour[2]
        for harmonic in range(harmonics):
            basis = place[(_BASIS + harmonic) * WIDTH]
            red += basis * sh[3 * harmonic]
            green += basis * sh[3 * harmonic + 1]
            blue += basis * sh[3 * harmonic + 2]
        if abs(red + green + blue) < np.inf:
            for field in range(RED):
                record[field] = place[field * WIDTH]
            black = np.float32(0)
            record[RED], record[GREEN], record[BLUE] = max(red, black), max(green, black), max(blue, black)
            for field in range(SHAPE, length):
                record[field] = place[field * WIDTH]
            count_record(records, chunk, record)
            record, written = ahead(record, length), written + 1
    return record, written


def over_chunks(project: Callable[[View, Cloud, Pointer], int], length: int) -> Callable[..., None]:
    """The loop from a queue's chunks of rows to records of `length`. `project` gives the lanes to keep."""

    @inlined
    def run(queue: Any, records: Records, cloud: Cloud, view: View) -> None:
        batch = scratch(BATCH, np.float32)
        for chunk in claimed(queue):
            record, filled = chunk_start(records, chunk), 0
            end = min((chunk + 1) * records.chunk, cloud.drawn)
            for first in range(chunk * records.chunk, end, WIDTH):
                read_rows(cloud, first, batch)
                lanes = project(view, cloud, batch) & ((1 << min(end - first, WIDTH)) - 1)
                record, written = write_records(records, chunk, record, length, cloud, batch, lanes)
                filled += written
            records.filled[chunk] = filled

    return run
