"""Windows of many episodes, packed for one step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gsjepa.geometry.rotations import quat_to_matrix
from gsjepa.model.network import Interval
from gsjepa.model.window import Layout, Window, on_device
from gsjepa.training.episodes import GROUP_COLUMNS, TRACK_COLUMNS, Episode, spread_sample
from gsjepa.training.losses import Plan, Plans


@dataclass(frozen=True)
class Batch:
    """Frames run from L - 1 before the context to H after it. Tracks of the context frame come first."""

    context: int  # L
    sources: int  # tracks in the context frame
    layout: Layout
    tracks: dict[str, Tensor]  # TRACK_COLUMNS, (G, L + H, .)
    groups: dict[str, Tensor]  # GROUP_COLUMNS, (M, L + H, .)
    origins: Tensor  # (G,) the slot that each track descends from; reserved slots follow the sources
    lengths: Tensor  # (B,) steps of history that an encoder may see
    futures: Tensor  # (B,) frames after the context that the episode has
    times: Tensor  # (B, H + 1)
    actions: Tensor | None  # (B, H, A)
    difficulty: Tensor  # (B, H)

    def window(self, horizon: int = 0) -> Window:
        """The student's at horizon 0, which knows nothing of later tracks; otherwise a teacher's (eq. 7)."""
        rows = slice(None if horizon else self.sources)
        layout = Layout(self.layout.group[rows], self.layout.scene, self.layout.scenes)
        frames = slice(horizon, horizon + self.context)
        tracks = {name: values[rows, frames].flip(1) for name, values in self.tracks.items()}
        groups = {name: values[:, frames].flip(1) for name, values in self.groups.items()}
        lags = torch.arange(self.context, device=self.lengths.device)[:, None]
        group_seen = layout.to_groups(lags <= self.lengths[:, None, None])
        seen = layout.to_gaussians(group_seen)
        return Window(
            layout=layout,
            lengths=self.lengths,
            means=tracks["means"] * seen,
            axes=quat_to_matrix(tracks["quats"]) * (tracks["scales"] * seen)[..., None, :],
            looks=tracks["looks"] * seen,
            present=(tracks["mass"][:, 0] > 0).float(),
            wobbles=tracks["wobbles"][:, :-1] * seen[:, 1:],
            strains=tracks["strains"][:, :-1] * seen[:, 1:],
            shifts=groups["shifts"][:, :-1] * group_seen[:, 1:],
            turns=groups["turns"][:, :-1] * group_seen[:, 1:],
            centroids=groups["centroids"][:, 0],
            orientations=groups["orientations"][:, 0].unflatten(-1, (3, 3)),
            radii=groups["radii"][:, 0],
            sizes=groups["sizes"][:, 0],
        )

    def interval(self, offset: int, steps: int) -> Interval:
        """A segment that starts `offset` frames after the context, with its own actions in order (eq. 20)."""
        actions = None if self.actions is None else self.actions[:, offset : offset + steps]
        return Interval(steps, self.times[:, offset], actions)

    def plans(self, horizon: int) -> Plans:
        """From the context's slots, groups and scenes to those of the teacher's window at `horizon`."""
        known = (self.futures >= horizon).float()
        in_groups = self.layout.to_groups(known)
        mass = self.tracks["mass"][:, self.context - 1 + horizon, 0] * self.layout.to_gaussians(in_groups)
        (tracks,) = mass.nonzero(as_tuple=True)
        alive = self.layout.pool_gaussians(mass[:, None])[:, 0] > 0
        return {
            "scene": Plan.identity(known),
            "groups": Plan.identity(in_groups * alive),
            "gaussians": Plan(self.origins[tracks], tracks, mass[tracks]),
        }


def pack(
    samples: Sequence[tuple[Episode, int, int]],
    context: int,
    horizon: int,
    gaussians: int,
    slots: int,
    random: np.random.Generator,
    device: torch.device,
) -> Batch:
    """From (episode, context frame, frames of history) triples, with about `gaussians` sources from each."""
    offsets = np.arange(1 - context, horizon + 1)
    sources, later, groups, scenes, times, actions = [], [], [], [], [], []
    first_source = first_group = 0
    for number, (episode, at, _) in enumerate(samples):
        frames = (at + offsets).clip(0, len(episode.times) - 1)
        is_source = episode.origins == np.arange(len(episode.origins))
        rows = np.flatnonzero(is_source)
        rows = rows[spread_sample(episode.index[rows], gaussians, random)]
        sources.append((episode.tracks[rows[:, None], frames], episode.index[rows] + first_group))
        if not is_source.all():
            others = np.flatnonzero(~is_source & ((episode.origins < 0) | np.isin(episode.origins, rows)))
            origin, group = episode.origins[others], episode.index[others] + first_group
            origin = np.where(
                origin < 0, origin - group * slots, first_source + np.searchsorted(rows, origin)
            )
            later.append((episode.tracks[others[:, None], frames], group, origin))
        groups.append(episode.groups[:, frames])
        scenes += [number] * len(episode.groups)
        ahead = frames[context - 1 :]
        times.append(episode.times[ahead])
        actions.append(None if episode.actions is None else episode.actions[ahead[:-1]])
        first_source, first_group = first_source + len(rows), first_group + len(episode.groups)

    origins = np.concatenate([np.arange(first_source), *(part[2] for part in later)])
    tracks, index = (np.concatenate([part[column] for part in (*sources, *later)]) for column in (0, 1))
    return Batch(
        context=context,
        sources=first_source,
        layout=Layout(on_device(index, device), on_device(scenes, device), len(samples)),
        tracks=_columns(tracks, TRACK_COLUMNS, device),
        groups=_columns(np.concatenate(groups), GROUP_COLUMNS, device),
        origins=on_device(np.where(origins < 0, first_source - 1 - origins, origins), device),
        lengths=on_device([min(length - 1, at, context - 1) for _, at, length in samples], device),
        futures=on_device([len(episode.times) - 1 - at for episode, at, _ in samples], device),
        times=on_device(np.stack(times), device),
        actions=_stacked_actions(actions, device),
        difficulty=on_device(np.stack([episode.difficulty[:horizon] for episode, _, _ in samples]), device),
    )


def _columns(table: NDArray, widths: dict[str, int], device: torch.device) -> dict[str, Tensor]:
    return dict(zip(widths, on_device(table, device).split(list(widths.values()), -1), strict=True))


def _stacked_actions(actions: list[NDArray | None], device: torch.device) -> Tensor | None:
    """A scene without actions, among others with them, is one where nobody acts."""
    some = next((each for each in actions if each is not None), None)
    if some is None:
        return None
    return on_device(np.stack([np.zeros_like(some) if each is None else each for each in actions]), device)


class Sampler:
    """Draws context frames evenly from all episodes. A step's batch depends on its seed alone."""

    def __init__(self, episodes: Sequence[Episode], lengths: Sequence[int]) -> None:
        self._episodes, self._lengths = episodes, lengths

    def draw(self, count: int, horizon: int, random: np.random.Generator) -> list[tuple[Episode, int, int]]:
        """Where an episode is long enough, the context has its drawn length and a true frame at `horizon`."""
        samples = []
        chosen = random.integers(len(self._episodes), size=count)
        for number, length, place in zip(
            chosen, random.choice(self._lengths, count), random.random(count), strict=True
        ):
            episode = self._episodes[number]
            start, stop = episode.contexts.start, episode.contexts.stop
            stop = max(min(stop, len(episode.times) - horizon), start + 1)
            start = min(max(start, min(length - 1, len(episode.times) // 4)), stop - 1)
            samples.append((episode, start + int(place * (stop - start)), length))
        return samples
