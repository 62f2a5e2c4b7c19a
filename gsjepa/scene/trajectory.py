"""A sequence of frames, in memory or read on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import overload

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.scene.arrays import Array, as_tensor
from gsjepa.scene.gaussians import Gaussians


class LazyFrames:
    """Frames that `load` makes on demand. Caching is up to `load`, which any thread may call."""

    def __init__(self, count: int, load: Callable[[int], Gaussians]) -> None:
        self._count = count
        self._load = load

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Gaussians:
        return self._load(index)


class Trajectory(Sequence[Gaussians]):
    """Frames, counted from 0, whose numbers of Gaussians may differ. A slice keeps its absolute times."""

    times: Tensor  # (T,) float64, increasing; the frame numbers unless given
    actions: Tensor | None  # (T, A) or (T - 1, A): row t acts between frames t and t + 1
    name: str  # what messages and titles call it
    up: str | None  # the up axis, such as "+y", where the source knows it

    def __init__(
        self,
        frames: Gaussians | Iterable[Gaussians] | LazyFrames,
        times: Array | None = None,
        actions: Array | None = None,
        *,
        name: str = "the scene",
        up: str | None = None,
    ) -> None:
        self._frames = frames if isinstance(frames, LazyFrames) else _listed(frames)
        self.times = (
            torch.arange(len(self), dtype=torch.float64) if times is None else _times(times, len(self))
        )
        self.actions = None if actions is None else _actions(actions, len(self))
        self.name = name
        self.up = up

    def with_frames(self, frames: Iterable[Gaussians] | LazyFrames) -> "Trajectory":
        """Other frames for the same moments."""
        return Trajectory(frames, self.times, self.actions, name=self.name, up=self.up)

    def times_until(self, frame: int) -> Tensor:
        """The times of frames 0 to `frame`. Past the last frame they go on at the last interval."""
        interval = self.times[-1] - self.times[-2] if len(self) > 1 else 1
        later = self.times[-1] + interval * torch.arange(
            1, max(frame + 2 - len(self), 1), dtype=torch.float64
        )
        return torch.cat([self.times, later])[: frame + 1]

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[Gaussians]:
        return (self._frames[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Gaussians: ...
    @overload
    def __getitem__(self, index: slice) -> "Trajectory": ...
    def __getitem__(self, index: int | slice) -> "Gaussians | Trajectory":
        if isinstance(index, slice):
            return self._slice(range(len(self))[index])
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.name} has no frame {index}; its frames are 0 to {len(self) - 1}.")
        return self._frames[range(len(self))[index]]

    def __repr__(self) -> str:
        return f"Trajectory({self.name!r}, {len(self)} frames)"

    def _slice(self, kept: range) -> "Trajectory":
        # Actions join consecutive frames, so they mean nothing once frames are skipped.
        actions = (
            self.actions[kept.start : kept.stop] if self.actions is not None and kept.step == 1 else None
        )
        times = self.times[list(kept)] if kept.step > 0 else None
        frames = LazyFrames(len(kept), lambda index: self._frames[kept[index]])
        return Trajectory(frames, times, actions, name=self.name, up=self.up)


def as_trajectory(scene: Iterable[Gaussians]) -> Trajectory:
    """A plain list of frames will do wherever a scene is asked for."""
    if isinstance(scene, str | PathLike):
        raise InputError(f"{scene} is a path, not a scene; pass gsjepa.open({str(scene)!r}).")
    return scene if isinstance(scene, Trajectory) else Trajectory(scene)


def _listed(frames: Gaussians | Iterable[Gaussians]) -> list[Gaussians]:
    if isinstance(frames, Gaussians):
        return [frames]
    listed = list(frames)
    for index, frame in enumerate(listed):
        if not isinstance(frame, Gaussians):
            raise InputError(f"Frame {index} is a {type(frame).__name__}; make it a gsjepa.Gaussians.")
    return listed


def _times(values: Array, count: int) -> Tensor:
    times = as_tensor(values).to("cpu", torch.float64)
    if times.shape != (count,):
        raise InputError(f"times has shape {tuple(times.shape)}; give one time for each of {count} frames.")
    if not (times.isfinite().all() and (times.diff() > 0).all()):
        raise InputError("times must be finite and increase from frame to frame; sort the frames by time.")
    return times


def _actions(values: Array, count: int) -> Tensor:
    actions = as_tensor(values)
    if actions.ndim == 0 or len(actions) not in (count, count - 1):
        raise InputError(
            f"actions has shape {tuple(actions.shape)}; give a row for each of {count} frames, or each step."
        )
    return actions
