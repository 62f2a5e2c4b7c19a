"""Zip archives, which `.sog`, `.npz` and `.pt` all are, and the arrays in an `.npz`."""

import math
import struct
import weakref
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.stamped import StampedFile

_LOCAL_HEADER = struct.Struct("<26xHH")


def open_zip(path: Path) -> ZipFile:
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise InputError(
            f"is not a whole zip archive, as a {path.suffix} is. It was cut short, or is of another kind."
        ) from None
    limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()))
    return archive


class ZippedArray:
    """An array in an `.npz`, read whole or a slice at a time, by any thread. Never unpickles."""

    def __init__(self, file: StampedFile, archive: ZipFile, member: ZipInfo) -> None:
        with archive.open(member) as stream:
            read_header = (
                npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
            )
            self.shape, self._fortran, self.dtype = read_header(stream)
            self._start = stream.tell()
        if not self.dtype.hasobject and math.prod(self.shape) * self.dtype.itemsize > member.file_size:
            raise ValueError(f"{member.filename} claims the shape {self.shape}, more than it holds")
        self._source: StampedFile | _Unpacked = file
        if member.compress_type == ZIP_STORED:
            local = bytearray(_LOCAL_HEADER.size)
            file.read_into(local, member.header_offset)
            self._start += member.header_offset + len(local) + sum(_LOCAL_HEADER.unpack(local))
        else:
            self._source = _Unpacked(file.path, member.filename)

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "fiub"

    def whole(self) -> np.ndarray:
        return self._read(self.shape[::-1], 0).T if self._fortran else self._read(self.shape, 0)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.whole()[index] if self._fortran else self._read(self.shape[1:], index)

    def _read(self, shape: tuple[int, ...], index: int) -> np.ndarray:
        array = np.empty(shape, self.dtype)
        self._source.read_into(array.reshape(-1).view(np.uint8).data, self._start + index * array.nbytes)
        return array


class _Unpacked:
    """A compressed member cannot be entered halfway, so what has been unpacked waits in a temporary file."""

    def __init__(self, path: Path, name: str) -> None:
        with ZipFile(path) as archive:
            self._packed = archive.open(name)
        self._spool = TemporaryFile()  # noqa: SIM115 - lives as long as the scene
        self._lock = Lock()
        weakref.finalize(self, self._spool.close)

    def read_into(self, buffer: memoryview, start: int) -> None:
        with self._lock:
            while self._spool.seek(0, 2) < start + len(buffer):
                if not self._spool.write(self._packed.read(2**22)):
                    raise EOFError("an array ends early")
            self._spool.seek(start)
            self._spool.readinto(buffer)
