"""`.gstraj`, our lossless format. docs/formats.md specifies it, and every version must stay readable."""

import json
import math
from pathlib import Path
from tempfile import TemporaryFile
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading, too_new
from gsjepa.io.tensor_file import TensorReader, TensorWriter, as_bytes
from gsjepa.scene import Gaussians, LazyFrames, Trajectory

VERSION = 1
_EXTRA = "extras/"
_NONE = -1
_LARGEST_PATCH = 0.75  # of the size of the whole column


def read(path: Path) -> Trajectory:
    tensors = TensorReader(path)
    if tensors.metadata.get("format") != "gstraj":
        raise InputError("holds tensors, but no scene. If it is a checkpoint, load it as the model.")
    if (version := int(tensors.metadata["version"])) > VERSION:
        raise too_new(".gstraj", version, VERSION)
    names, index = json.loads(tensors.metadata["columns"]), tensors["index"]

    # Frames share a column that does not change, so playing reads only what moves.
    in_use: WeakValueDictionary[tuple[str, int, int], Tensor] = WeakValueDictionary()

    def column(name: str, base: int, patch: int) -> Tensor:
        if (values := in_use.get((name, base, patch))) is not None:
            return values
        values = tensors[f"{base}/{name}"]
        if patch != _NONE:
            rows, changes = tensors[f"{patch}/rows/{name}"], tensors[f"{patch}/patch/{name}"]
            _row_bytes(values)[rows] = _row_bytes(changes)
        in_use[name, base, patch] = values
        return values

    def load(frame: int) -> Gaussians:
        with reading(path):
            sources = zip(names, index[frame].tolist(), strict=True)
            columns = {name: column(name, *source) for name, source in sources if source[0] != _NONE}
            extras = {
                name.removeprefix(_EXTRA): columns.pop(name)
                for name in list(columns)
                if name.startswith(_EXTRA)
            }
            return Gaussians(**columns, extras=extras, notes=())

    if not len(index):
        raise ValueError("it has no frames")
    frames = LazyFrames(limits.FRAMES.check(len(index)), load)
    return Trajectory(frames, tensors["times"], tensors.get("actions"), up=tensors.metadata.get("up"))


def write(scene: Trajectory, path: Path) -> None:
    with TemporaryFile(dir=path.parent) as spool:
        tensors = TensorWriter(spool)
        columns: dict[str, _Column] = {}
        for number, frame in enumerate(scene):
            extras = {_EXTRA + name: values for name, values in frame.extras.items()}
            for name, values in (frame.columns() | extras).items():
                if name not in columns:
                    columns[name] = _Column(name, len(scene), tensors)
                columns[name].store(number, values.detach().cpu())
        tensors.add("index", torch.stack([column.sources for column in columns.values()], dim=1))
        tensors.add("times", scene.times)
        if scene.actions is not None:
            tensors.add("actions", scene.actions)
        metadata = {"format": "gstraj", "version": str(VERSION), "columns": json.dumps(list(columns))}
        tensors.finish(path, metadata | ({"up": scene.up} if scene.up else {}))


class _Column:
    """Stores a column whole, or as the rows that differ from its last whole copy, or not at all."""

    def __init__(self, name: str, frames: int, tensors: TensorWriter) -> None:
        self.sources = torch.full((frames, 2), _NONE, dtype=torch.int32)  # each frame's base and patch
        self._name = name
        self._tensors = tensors
        self._source = (_NONE, _NONE)
        self._base: Tensor | None = None
        self._last: Tensor | None = None

    def store(self, frame: int, values: Tensor) -> None:
        since_last = _changed_rows(self._last, values)
        if since_last is None or len(since_last):
            rows = since_last if self._last is self._base else _changed_rows(self._base, values)
            self._last = values.clone(memory_format=torch.contiguous_format)
            if rows is not None and _is_worth_patching(rows, values):
                changes = _row_bytes(values)[rows].view(values.dtype).view(len(rows), *values.shape[1:])
                self._tensors.add(f"{frame}/rows/{self._name}", rows)
                self._tensors.add(f"{frame}/patch/{self._name}", changes)
                self._source = (self._source[0], frame)
            else:
                self._tensors.add(f"{frame}/{self._name}", self._last)
                self._base, self._source = self._last, (frame, _NONE)
        self.sources[frame] = torch.tensor(self._source)


def _row_bytes(values: Tensor) -> Tensor:
    return as_bytes(values).view(len(values), values.shape[1:].numel() * values.itemsize)


def _changed_rows(old: Tensor | None, new: Tensor) -> Tensor | None:
    """Compares bits, so NaN equals itself and -0 is not 0. None if the two have too little in common."""
    if old is None or (old.shape, old.dtype) != (new.shape, new.dtype):
        return None
    word = f"u{math.gcd(new.itemsize, 8)}"
    differs = as_bytes(old).numpy().view(word) != as_bytes(new).numpy().view(word)
    count = np.count_nonzero(differs)
    if count > _LARGEST_PATCH * len(differs):
        return None
    rows = np.flatnonzero(differs) // new.shape[1:].numel() if count else np.empty(0, int)
    return torch.from_numpy(rows[np.diff(rows, prepend=-1) > 0]).int()


def _is_worth_patching(rows: Tensor, values: Tensor) -> bool:
    return rows.nbytes + len(rows) * values[0].nbytes <= _LARGEST_PATCH * values.nbytes
