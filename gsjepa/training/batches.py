"""Windows of many episodes, packed for one step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gsjepa.model.config import Config
from gsjepa.model.network import Interval
from gsjepa.model.window import Layout, Window, on_device
from gsjepa.training.episodes import GROUP_COLUMNS, TRACK_COLUMNS, spread_sample
from gsjepa.training.losses import Plan, Plans
from gsjepa.training.past import Past
from gsjepa.training.sampling import Sample


@dataclass(frozen=True)
class Batch:
    """Frames run backwards, from H after the context to L - 1 before it. The context's tracks come first."""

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

    def frame(self, horizon: int) -> int:
        """The place of the frame that is `horizon` after the context."""
        return self.times.shape[1] - 1 - horizon

    def window(self, horizon: int = 0) -> Window:
        """The student's at horizon 0, which knows nothing of later tracks; otherwise a teacher's (eq. 7)."""
        rows = slice(None if horizon else self.sources)
        layout = Layout(self.layout.group[rows], self.layout.scene, self.layout.scenes)
        frames = slice(self.frame(horizon), self.frame(horizon) + self.context)
        tracks = {name: values[rows, frames] for name, values in self.tracks.items()}
        groups = {name: values[:, frames] for name, values in self.groups.items()}
        own = {name: tracks[name] for name in ("means", "axes", "looks")}
        own |= {name: tracks[name][:, :-1] for name in ("wobbles", "strains")}
        shared = {name: groups[name][:, :-1] for name in ("shifts", "turns")}
        if (self.lengths < self.context - 1).any():
            lags = torch.arange(self.context, device=self.lengths.device)[:, None]
            group_seen = layout.to_groups(lags <= self.lengths[:, None, None])
            seen = layout.to_gaussians(group_seen)
            # A step is seen if the frame that it leads from is.
            own = {name: values * seen[:, -values.shape[1] :] for name, values in own.items()}
            shared = {name: values * group_seen[:, 1:] for name, values in shared.items()}
        return Window(
            layout=layout,
            lengths=self.lengths,
            axes=own.pop("axes").unflatten(-1, (3, 3)),
            present=(tracks["mass"][:, 0] > 0).float(),
            centroids=groups["centroids"][:, 0],
            orientations=groups["orientations"][:, 0].unflatten(-1, (3, 3)),
            radii=groups["radii"][:, 0],
            sizes=groups["sizes"][:, 0],
            **own,
            **shared,
        )

    def truth(self, horizon: int) -> tuple[Tensor, Tensor]:
        """Every track's centre (G, 3) and covariance (G, 3, 3), `horizon` frames after the context."""
        axes = self.tracks["axes"][:, self.frame(horizon)].unflatten(-1, (3, 3))
        return self.tracks["means"][:, self.frame(horizon)], axes @ axes.mT

    def interval(self, offset: int, steps: int) -> Interval:
        """A segment that starts `offset` frames after the context, with its own actions in order (eq. 20)."""
        actions = None if self.actions is None else self.actions[:, offset : offset + steps]
        return Interval(steps, self.times[:, offset], actions)

    def plans(self, horizon: int) -> Plans:
        """From the context's slots, groups and scenes to those of the teacher's window at `horizon`."""
        known = (self.futures >= horizon).float()
        in_groups = self.layout.to_groups(known)
        mass = self.tracks["mass"][:, self.frame(horizon), 0] * self.layout.to_gaussians(in_groups)
        (tracks,) = mass.nonzero(as_tuple=True)
        alive = self.layout.pool_gaussians(mass[:, None])[:, 0] > 0
        return {
            "scene": Plan.identity(known),
            "groups": Plan.identity(in_groups * alive),
            "gaussians": Plan(self.origins[tracks], tracks, mass[tracks]),
        }


def pack(
    samples: Sequence[Sample],
    model: Config,
    horizon: int,
    gaussians: int,
    random: np.random.Generator,
    device: torch.device,
) -> Batch:
    """With about `gaussians` sources from each sample."""
    context, slots = model.context, model.slots
    ats = np.array([at for _, at, _ in samples])
    lasts = np.array([len(episode.times) - 1 for episode, _, _ in samples])
    spans = (ats[:, None] + np.arange(horizon, -context, -1)).clip(0, lasts[:, None])
    sources, later, groups, scenes, times, actions, lengths = [], [], [], [], [], [], []
    first_source = first_group = 0
    for number, ((episode, at, length), frames) in enumerate(zip(samples, spans, strict=True)):
        past = Past.of(episode.times[max(at + 1 - min(length, context), 0) : at + 1], horizon, model)
        is_source = episode.origins == np.arange(len(episode.origins))
        (rows,) = is_source.nonzero()
        rows = rows[spread_sample(episode.index[rows], gaussians, random)]
        sources.append(
            (
                past.evened(_cut(episode.tracks, rows, frames), TRACK_COLUMNS),
                episode.index[rows] + first_group,
            )
        )
        if not is_source.all():
            others = np.flatnonzero(~is_source & ((episode.origins < 0) | np.isin(episode.origins, rows)))
            origin, group = episode.origins[others], episode.index[others] + first_group
            origin = np.where(
                origin < 0, origin - group * slots, first_source + np.searchsorted(rows, origin)
            )
            later.append((_cut(episode.tracks, others, frames), group, origin))
        groups.append(past.evened(episode.groups.take(frames, 1), GROUP_COLUMNS))
        lengths.append(past.count)
        scenes += [number] * len(episode.groups)
        ahead = frames[horizon::-1]
        times.append(past.times(episode.times[ahead]))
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
        lengths=on_device(lengths, device),
        futures=on_device(lasts - ats, device),
        times=on_device(np.stack(times), device),
        actions=_stacked_actions(actions, device),
        difficulty=on_device(np.stack([episode.difficulty[:horizon] for episode, _, _ in samples]), device),
    )


def _cut(tracks: NDArray, rows: NDArray, frames: NDArray) -> NDArray:
    """`tracks[rows[:, None], frames]`, several times quicker."""
    return tracks.reshape(-1, tracks.shape[2]).take(rows[:, None] * tracks.shape[1] + frames, 0)


def _columns(table: NDArray, widths: dict[str, int], device: torch.device) -> dict[str, Tensor]:
    return dict(zip(widths, on_device(table, device).split(list(widths.values()), -1), strict=True))


def _stacked_actions(actions: list[NDArray | None], device: torch.device) -> Tensor | None:
    """A scene without actions, among others with them, is one where nobody acts."""
    some = next((each for each in actions if each is not None), None)
    if some is None:
        return None
    return on_device(np.stack([np.zeros_like(some) if each is None else each for each in actions]), device)
