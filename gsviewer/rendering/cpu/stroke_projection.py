"""Strokes to records, cut to the near plane and to the picture."""

from typing import Any

from gsviewer.rendering import strokes
from gsviewer.rendering.cloud import View
from gsviewer.rendering.cpu.bins import (
    BOTTOM,
    DEPTH,
    HEADER,
    LEFT,
    RIGHT,
    TOP,
    Records,
    chunk_start,
    count_record,
)
from gsviewer.rendering.cpu.loops import claimed
from gsviewer.rendering.cpu.machine import Pointer, ahead, inlined, kernel
from gsviewer.rendering.cpu.projection import dot

# The segment runs from (X, Y) by (DX, DY). Inverse depth, unlike depth, is linear along it on the screen.
X, Y, DX, DY, INVERSE_Z, INVERSE_DZ, RED, _, _, ALPHA, RADIUS, HOLLOW, LENGTH = range(HEADER, HEADER + 13)

_FOREMOST = 1e30  # the inverse depth of what is on top


@kernel
def project_strokes(queue: Any, worker: int, records: Records, table: Any, view: View) -> None:
    for chunk in claimed(queue):
        record = chunk_start(records, chunk)
        for stroke in range(chunk * records.chunk, min((chunk + 1) * records.chunk, table.shape[1])):
            if _project(table, stroke, view, record):
                count_record(records, chunk, record)
                record = ahead(record, LENGTH)
                records.filled[chunk] += 1


@inlined
def _project(table: Any, stroke: int, view: View, record: Pointer) -> bool:
    total = 0.0
    for row in range(len(table)):
        total += table[row, stroke]
    if total * 0 != 0 or table[strokes.ALPHA, stroke] <= 0 or table[strokes.RADIUS, stroke] <= 0:
        return False
    ax, ay, az = _seen(table, strokes.START, stroke, view)
    bx, by, bz = _seen(table, strokes.END, stroke, view)
    first, last = _clipped(0.0, 1.0, az - view.near, bz - view.near)
    if first > last:
        return False
    ax, ay, az, bx, by, bz = _part(first, last, ax, ay, az, bx, by, bz)
    az, bz = 1 / max(az, view.near), 1 / max(bz, view.near)
    ax = ax * az * view.fx + view.cx + table[strokes.SHIFTS, stroke]
    ay = ay * az * view.fy + view.cy + table[strokes.SHIFTS + 1, stroke]
    bx = bx * bz * view.fx + view.cx + table[strokes.SHIFTS + 2, stroke]
    by = by * bz * view.fy + view.cy + table[strokes.SHIFTS + 3, stroke]
    if table[strokes.ON_TOP, stroke]:
        az = bz = _FOREMOST

    reach = table[strokes.RADIUS, stroke] + abs(table[strokes.HOLLOW, stroke]) + 0.5
    first, last = _clipped(0.0, 1.0, ax + reach, bx + reach)
    first, last = _clipped(first, last, ay + reach, by + reach)
    first, last = _clipped(first, last, view.width + reach - ax, view.width + reach - bx)
    first, last = _clipped(first, last, view.height + reach - ay, view.height + reach - by)
    ax, ay, az, bx, by, bz = _part(first, last, ax, ay, az, bx, by, bz)
    left, right = max(min(ax, bx) - reach, 0), min(max(ax, bx) + reach, view.width - 1)
    top, bottom = max(min(ay, by) - reach, 0), min(max(ay, by) + reach, view.height - 1)
    if not (first <= last and left <= right and top <= bottom):
        return False
    record[LEFT], record[TOP], record[RIGHT], record[BOTTOM] = left / 4, top / 4, right / 4, bottom / 4
    record[DEPTH] = abs(1 / max(az, bz))
    record[X], record[Y], record[DX], record[DY] = ax, ay, bx - ax, by - ay
    record[INVERSE_Z], record[INVERSE_DZ] = az, bz - az
    for field in range(LENGTH - RED):  # these come in the same order in both
        record[RED + field] = table[strokes.RGB + field, stroke]
    return True


@inlined
def _seen(table: Any, row: int, stroke: int, view: View) -> tuple[float, float, float]:
    point = table[row, stroke], table[row + 1, stroke], table[row + 2, stroke]
    return dot(view.right, point), dot(view.down, point), dot(view.forward, point)


@inlined
def _clipped(first: float, last: float, at_start: float, at_end: float) -> tuple[float, float]:
    """The part of a segment's [first, last] in which a linear function is not negative."""
    if at_start < 0 and at_end < 0:
        return 1.0, 0.0
    if at_start < 0:
        return max(first, at_start / (at_start - at_end)), last
    if at_end < 0:
        return first, min(last, at_start / (at_start - at_end))
    return first, last


@inlined
def _part(first: float, last: float, ax: float, ay: float, az: float, bx: float, by: float, bz: float) -> Any:
    dx, dy, dz = bx - ax, by - ay, bz - az
    return ax + first * dx, ay + first * dy, az + first * dz, ax + last * dx, ay + last * dy, az + last * dz
