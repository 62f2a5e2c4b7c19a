"""The safetensors container, a tensor at a time.

The library writes only what is wholly in memory, and maps what it reads: a long sequence would stay
resident, and a file that shrinks under the map would kill the process.
"""

import json
import math
import shutil
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.stamped import StampedFile

_DTYPES = {
    "BOOL": torch.bool,
    "U8": torch.uint8,
    "U16": torch.uint16,
    "U32": torch.uint32,
    "U64": torch.uint64,
    "I8": torch.int8,
    "I16": torch.int16,
    "I32": torch.int32,
    "I64": torch.int64,
    "BF16": torch.bfloat16,
    "F16": torch.float16,
    "F32": torch.float32,
    "F64": torch.float64,
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


def as_bytes(values: Tensor) -> Tensor:
    """Flat uint8, sharing memory with `values` where that is contiguous."""
    flat = values.detach().cpu().contiguous()
    return flat.as_strided((flat.numel(),), (1,)).view(torch.uint8)


class TensorWriter:
    """Spools tensors as they come, since the header that lists them must stand first."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._entries: dict[str, Any] = {}

    def add(self, name: str, values: Tensor) -> None:
        if values.dtype not in _CODES:
            raise InputError(f"{name} is {values.dtype}, which cannot be stored; convert it to real numbers.")
        start = self._spool.tell()
        self._spool.write(as_bytes(values).numpy().data)
        self._entries[name] = {
            "dtype": _CODES[values.dtype],
            "shape": values.shape,
            "data_offsets": (start, self._spool.tell()),
        }

    def finish(self, path: Path, metadata: dict[str, str]) -> None:
        header = json.dumps({"__metadata__": metadata, **self._entries}, separators=(",", ":")).encode()
        header += b" " * (-len(header) % 8)
        if len(header) > limits.JSON_HEADER.most:
            raise InputError(f"The scene is too long for one file; save {path.name} in parts.")
        with path.open("wb") as file:
            file.write(len(header).to_bytes(8, "little") + header)
            self._spool.seek(0)
            shutil.copyfileobj(self._spool, file, 2**20)


class TensorReader:
    def __init__(self, path: Path) -> None:
        self._file = StampedFile(path)
        with path.open("rb") as file:
            start = file.read(9)
            if start[8:] != b"{":
                raise InputError("does not start as a .gstraj does. Check that its extension is right.")
            self._start = 8 + limits.JSON_HEADER.check(int.from_bytes(start[:8], "little"))
            self._check_holds(self._start)
            self._entries = json.loads(b"{" + file.read(max(self._start - 9, 0)))
        self.metadata: dict[str, str] = self._entries.pop("__metadata__", {})
        self._check_holds(self._start + max(entry["data_offsets"][1] for entry in self._entries.values()))

    def get(self, name: str) -> Tensor | None:
        return self[name] if name in self._entries else None

    def __getitem__(self, name: str) -> Tensor:
        entry = self._entries[name]
        dtype, shape, (start, end) = _DTYPES[entry["dtype"]], entry["shape"], entry["data_offsets"]
        if start < 0 or math.prod(shape) * dtype.itemsize != end - start:
            raise ValueError(f"{name} does not have the size of its shape")
        values = torch.empty(shape, dtype=dtype)
        self._file.read_into(as_bytes(values).numpy().data, self._start + start)
        return values

    def _check_holds(self, claimed: int) -> None:
        if claimed > (size := self._file.size):
            raise InputError(f"ends after {size:,} of {claimed:,} bytes. It was cut short; write it again.")
