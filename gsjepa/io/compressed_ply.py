"""PlayCanvas' `.compressed.ply`: four words a Gaussian, scaled by the ranges of its chunk of 256."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from gsjepa.io.ply_columns import numbered
from gsjepa.io.ply_table import PlyFile
from gsjepa.io.quantised import as_rows, bit_fields, insert_largest
from gsjepa.scene import Gaussians

_CHUNK_ROWS = 256


def decode(file: PlyFile) -> Gaussians:
    chunks, rows = file.table("chunk"), file.table("vertex")
    if len(chunks) * _CHUNK_ROWS < len(rows):
        raise ValueError(f"{len(chunks):,} chunks for {len(rows):,} Gaussians")

    def per_row(column: np.ndarray) -> np.ndarray:
        return column.astype(np.float32).repeat(_CHUNK_ROWS)[: len(rows)]

    def within_chunk(shares: np.ndarray, *axes: str) -> np.ndarray:
        for share, axis in zip(shares, axes, strict=True):
            share *= per_row(chunks[f"max_{axis}"] - chunks[f"min_{axis}"])
            share += per_row(chunks[f"min_{axis}"])
        return as_rows(shares)

    rgba = bit_fields(rows["packed_color"], 8, 8, 8, 8)
    # The older layout has no ranges for colour.
    has_ranges = "min_r" in file.elements["chunk"].columns
    rotations = rows["packed_rotation"]
    return Gaussians(
        within_chunk(bit_fields(rows["packed_position"], 11, 10, 11), "x", "y", "z"),
        as_rows(insert_largest((bit_fields(rotations, 10, 10, 10) - 0.5) * 2**0.5, rotations >> 30)),
        np.exp(within_chunk(bit_fields(rows["packed_scale"], 11, 10, 11), "scale_x", "scale_y", "scale_z")),
        rgba[3].copy(),
        within_chunk(rgba[:3], "r", "g", "b") if has_ranges else as_rows(rgba[:3]),
        sh=_harmonics(file) if "sh" in file.elements and file.elements["sh"].columns else None,
    )


def _harmonics(file: PlyFile) -> np.ndarray:
    table = file.table("sh")
    count = len(file.elements["sh"].columns)
    codes = structured_to_unstructured(table[numbered("f_rest", count)])
    sh = codes.take(np.arange(count).reshape(3, -1).T, axis=1).astype(np.float32)
    sh -= 127.5
    sh /= 32
    return sh
