"""GaussianSplats3D's `.ksplat`: sections of rows, whose positions are offsets from their buckets' centres."""

import struct
from pathlib import Path

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import cut_short
from gsjepa.scene import Gaussians

_HEADER, _HEADER_BYTES = struct.Struct("<BB2xI8xIH14xff"), 4096
_SECTION, _SECTION_BYTES = struct.Struct("<IIIIfH2xI4xIIH"), 1024
# The types of a position, of a scale or rotation, and of a harmonic, at each level of compression.
_LEVELS = {0: ("<f4", "<f4", "<f4"), 1: ("<u2", "<f2", "<f2"), 2: ("<u2", "<f2", "u1")}
_DEFAULT_SH_RANGE = 1.5
_DEFAULT_STEPS = 32767


def read(path: Path) -> Gaussians:
    with path.open("rb") as file:
        major, minor, sections, count, level, low, high = _HEADER.unpack(file.read(_HEADER.size))
    if major != 0 or minor < 1:
        raise InputError(
            f"says that it is .ksplat version {major}.{minor}, and this release reads 0.1. "
            "Check its extension, or upgrade gsviewer."
        )
    if level not in _LEVELS:
        raise ValueError(f"unknown compression level {level}")
    limits.GAUSSIANS.check(count)
    data, start, parts = path.read_bytes(), _HEADER_BYTES + sections * _SECTION_BYTES, []
    if start > len(data):
        raise cut_short(0, count)
    for section in range(_HEADER_BYTES, start, _SECTION_BYTES):
        means, rows, start = _read_section(data, section, start, level)
        parts.append((means, rows))
    if (held := sum(len(rows) for _, rows in parts)) < count:
        raise cut_short(held, count)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([rows[name] for _, rows in parts], dtype=np.float32)

    sh = np.zeros((held, max(rows["sh"].shape[1] for _, rows in parts) // 3, 3), np.float32)
    first = 0
    for _, rows in parts:
        _fill_harmonics(
            sh[first : first + len(rows)], rows["sh"], low or -_DEFAULT_SH_RANGE, high or _DEFAULT_SH_RANGE
        )
        first += len(rows)
    means, rgba = np.concatenate([means for means, _ in parts], dtype=np.float32), joined("rgba") / 255
    return Gaussians(means, joined("quat"), joined("scale"), rgba[:, 3], rgba[:, :3], sh=sh)


def _read_section(data: bytes, header: int, start: int, level: int) -> tuple[np.ndarray, np.ndarray, int]:
    """A section's means, its rows, and where the next one starts."""
    fields = _SECTION.unpack_from(data, header)
    count, room, bucket_rows, buckets, block_size, bucket_bytes, steps, full, partial, degree = fields
    if degree > 3:
        raise ValueError(f"harmonics of degree {degree}")
    position, real, harmonic = _LEVELS[level]
    layout = [("mean", position, 3), ("scale", real, 3), ("quat", real, 4), ("rgba", "u1", 4)]
    row = np.dtype([*layout, ("sh", harmonic, 3 * degree * (degree + 2))])
    centres_start = start + 4 * partial
    rows_start = centres_start + buckets * bucket_bytes
    if (held := max(len(data) - rows_start, 0) // row.itemsize) < count:
        raise cut_short(held, count)
    rows = np.frombuffer(data, row, count, rows_start)
    means = rows["mean"]
    if level:
        centres = np.frombuffer(data, "<f4", 3 * buckets, centres_start).reshape(-1, 3)
        sizes = np.concatenate(
            [np.full(min(full, buckets), bucket_rows), np.frombuffer(data, "<u4", partial, start)]
        )
        steps = steps or _DEFAULT_STEPS
        bucket = np.searchsorted(sizes.cumsum(), np.arange(count), "right")
        means = (means.astype(np.float32) - steps) * (block_size / 2 / steps) + centres[bucket]
    return means, rows, rows_start + room * row.itemsize


def _fill_harmonics(sh: np.ndarray, stored: np.ndarray, low: float, high: float) -> None:
    """They are stored band by band, and channel-major within a band."""
    values = low + stored * np.float32((high - low) / 255) if stored.dtype == np.uint8 else stored
    for first, last in ((0, 3), (3, 8), (8, 15)):
        if 3 * last <= values.shape[1]:
            band = values[:, 3 * first : 3 * last].reshape(len(sh), 3, last - first)
            sh[:, first:last] = band.transpose(0, 2, 1)
