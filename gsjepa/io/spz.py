"""Niantic's `.spz`: quantised columns, in one gzip stream (versions 1 to 3) or in zstd streams (4)."""

import gzip
import struct
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import torch
import zstandard

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.activation import up_to_degree_3
from gsjepa.io.faults import too_new
from gsjepa.io.quantised import as_rows, bit_fields, byte_planes, insert_largest
from gsjepa.scene import SH_C0, Gaussians

_HEADER = struct.Struct("<4sIIBBBB")
_MAGIC, _NEWEST, _FIRST_ZSTD = b"NGSP", 4, 4
_HAS_EXTENSIONS = 2
_AXES_EXTENSION, _RIGHT_UP_BACK = 0xADBE0003, 4
_COLOR_SCALE = 0.15


def read(path: Path) -> Gaussians:
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        magic, version, count, degree, fraction_bits, flags, streams = _HEADER.unpack(
            stream.read(_HEADER.size)
        )
        if magic != _MAGIC:
            raise InputError("does not start as an SPZ file does. Check that its extension is right.")
        if version > _NEWEST:
            raise too_new("SPZ", version, _NEWEST)
        if degree > 4:
            raise ValueError(f"harmonics of degree {degree}")
        limits.GAUSSIANS.check(count)
        # Bytes a Gaussian of position, opacity, colour, scale, rotation and harmonics.
        widths = [6 if version == 1 else 9, 1, 3, 3, 3 if version < 3 else 4, 3 * degree * (degree + 2)]
        limits.UNPACKED.check(count * sum(widths))
        if version < _FIRST_ZSTD:
            columns = [_column(stream, count, width) for width in widths]
            extensions = stream.read(limits.JSON_HEADER.most)  # reaching the end also tests the checksum
        else:
            extensions, columns = _zstd_columns(stream.read(), streams, count, widths)
    signs = _signs_to_ply_axes(extensions if flags & _HAS_EXTENSIONS else b"")
    return _decode(columns, fraction_bits, signs)


def _column(
    stream: "BufferedIOBase | zstandard.ZstdDecompressionReader", count: int, width: int
) -> np.ndarray:
    # In pieces, so that memory is taken for what the file holds and not for what it claims.
    data = bytearray()
    while len(data) < count * width:
        if not (piece := stream.read(min(count * width - len(data), 2**22))):
            raise InputError(f"holds less than its {count:,} Gaussians. It was cut short; download it again.")
        data += piece
    return np.frombuffer(data, np.uint8).reshape(count, width)


def _zstd_columns(body: bytes, streams: int, count: int, widths: list[int]) -> tuple[bytes, list[np.ndarray]]:
    """The extensions and the columns, from what follows the first 16 bytes."""
    table = int.from_bytes(body[:4], "little") - _HEADER.size
    sizes = list(struct.unpack_from(f"<{2 * streams}Q", body, table)[::2])
    start, columns = table + 16 * streams, []
    for width in widths:
        end = start + (sizes.pop(0) if width * count else 0)  # empty columns have no stream
        columns.append(_column(zstandard.ZstdDecompressor().stream_reader(body[start:end]), count, width))
        start = end
    return body[16:table], columns


def _signs_to_ply_axes(extensions: bytes) -> np.ndarray:
    """What turns the file's axes, right-up-back unless it names others, into right-down-forward."""
    axes, start = _RIGHT_UP_BACK, 0
    while start + 12 <= len(extensions):
        kind, size, value = struct.unpack_from("<III", extensions, start)
        axes = value if kind == _AXES_EXTENSION and value else axes
        start += 8 + size
    if axes > 8:
        raise InputError("is stored with its y and z axes exchanged. Export it in SPZ's default axes.")
    right, up, forward = ((axes - 1) >> bit & 1 for bit in range(3))
    return np.where([right, not up, forward], 1, -1).astype(np.float32)


def _decode(columns: list[np.ndarray], fraction_bits: int, signs: np.ndarray) -> Gaussians:
    positions, alphas, colors, scales, rotations, harmonics = columns
    (x, y, z), (qx, qy, qz, qw) = signs, _xyzw(rotations)
    parities = np.array([y, z, x, x * y, y * z, 1, x * z, 1, y, x * y * z, y, z, x, z, x], np.float32)
    codes, notes = up_to_degree_3(torch.from_numpy(harmonics).unflatten(1, (-1, 3)))
    return Gaussians(
        _means(positions, fraction_bits) * signs,
        as_rows([qw, qx * (y * z), qy * (x * z), qz * (x * y)]),
        np.exp(scales.astype(np.float32) / 16 - 10),
        alphas.astype(np.float32) / 255,
        0.5 + (colors.astype(np.float32) / 255 - 0.5) * (SH_C0 / _COLOR_SCALE),
        sh=codes.float()
        .sub_(128)
        .mul_(torch.from_numpy(parities[: codes.shape[1], None].repeat(3, 1) / 128)),
        notes=notes,
    )


def _means(positions: np.ndarray, fraction_bits: int) -> np.ndarray:
    if positions.shape[1] == 6:
        return positions.view("<f2").astype(np.float32)
    # 24-bit fixed point, set in the top of 32 bits so that it keeps its sign.
    words = np.zeros((len(positions), 3, 4), np.uint8)
    words[..., 1:] = positions.reshape(-1, 3, 3)
    return words.view("<i4")[..., 0].astype(np.float32) * 2.0 ** -(fraction_bits + 8)


def _xyzw(rotations: np.ndarray) -> list[np.ndarray]:
    if rotations.shape[1] == 3:
        return insert_largest(byte_planes(rotations) / 127.5 - 1, 3)
    words = rotations.view("<u4")[:, 0]
    fields = bit_fields(words, 1, 9, 1, 9, 1, 9)
    return insert_largest((1 - 2 * fields[::2]) * fields[1::2] * 0.5**0.5, words >> 30)
