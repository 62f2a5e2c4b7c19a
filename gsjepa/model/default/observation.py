"""From a whole scene's history to the window that the encoder sees."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from gsjepa.forecast.groups import Groups
from gsjepa.geometry.rotations import quat_to_matrix
from gsjepa.model.default.sharing import Shared, choose_anchors
from gsjepa.model.kinematics import Kinematics, kinematics
from gsjepa.model.small_matrices import kernel
from gsjepa.model.window import Layout, Window, on_device
from gsjepa.scene import Trajectory
from gsjepa.scene.arrays import as_numpy
from gsjepa.scene.timing import even_steps
from gsjepa.tracking.paths import known_means

# A centre slower than this share of the scene's pace is still, and only rounded differently in each frame.
_STILL = 1e-3


@dataclass(frozen=True)
class Observation:
    window: Window  # of the anchors, about `origin`
    origin: NDArray  # (3,)
    groups: Groups
    index: NDArray  # (N,) each row's group; negative for a row that stays as it is
    anchors: NDArray  # (K,) rows
    tokens: NDArray  # (N,) the anchor that stands for each row
    wobbles: Shared
    strains: Shared
    mobility: NDArray  # (N,) 0 for a centre that has been still, 1 for one that has moved
    reshaped: NDArray  # (N,) whether the shape has turned or changed
    interval: float  # the time of one step


def observe(history: Trajectory, context: int, device: torch.device, only_movers: bool) -> Observation:
    """With `only_movers`, whatever has not changed in all of the history is left as it is."""
    frames = list(history)
    groups = Groups.of(frames[-1])
    real = as_numpy(frames[-1].means).dtype
    means = [known_means(frame).astype(real, copy=False) for frame in frames]
    quats, scales = (
        [as_numpy(getattr(f, name)).astype(real, copy=False) for f in frames] for name in ("quats", "scales")
    )
    index = groups.index.numpy()
    mobility, reshaped = np.ones(len(index), np.float32), np.ones(len(index), bool)
    if only_movers:
        mobility, reshaped = _stirred(means, quats, scales, index)
        index = np.where((mobility > 0) | reshaped, index, -1)

    interval, resample = even_steps(history.times.numpy())
    motion = kinematics(means, quats, scales, index, len(groups), len(frames) - 1)
    motion = motion if resample is None else _evenly_timed(motion, resample)
    wobbles, strains = Shared.of(motion.wobbles, index), Shared.of(motion.strains, index)
    # Anchors should span what a token's prediction depends on: for a fate that is opacity, otherwise speed.
    opacities = as_numpy(frames[-1].opacities.nan_to_num(0).clamp(0, 1))
    key = wobbles.speeds / (wobbles.speeds.max() + 1e-30) if only_movers else opacities
    anchors, tokens = choose_anchors(wobbles, strains, key)
    origin = motion.sizes @ motion.centroids[:, -1] / max(motion.sizes.sum(), 1)

    def newest_first(values: NDArray, length: int) -> torch.Tensor:
        padding = [(0, 0), (0, length - values.shape[1]), *[(0, 0)] * (values.ndim - 2)]
        return on_device(np.nan_to_num(np.pad(values[:, ::-1], padding)), device)

    def sampled(columns: list[NDArray]) -> NDArray:
        return np.stack([column[anchors] for column in columns], 1)

    looks = [
        sampled([as_numpy(getattr(frame, name)) for frame in frames]) for name in ("opacities", "colors")
    ]
    centres = sampled(means) - origin
    window = Window(
        layout=Layout(
            on_device(index[anchors], device), on_device(np.zeros(len(groups), np.int64), device), 1
        ),
        lengths=on_device([motion.shifts.shape[1]], device),
        means=newest_first(centres, context),
        axes=quat_to_matrix(newest_first(sampled(quats), context))
        * newest_first(sampled(scales), context)[..., None, :],
        looks=newest_first(np.dstack(looks) * np.isfinite(centres[..., :1]), context),
        present=torch.ones(len(anchors), 1, device=device),
        wobbles=newest_first(motion.wobbles[anchors], context - 1),
        strains=newest_first(motion.strains[anchors], context - 1),
        shifts=newest_first(motion.shifts, context - 1),
        turns=newest_first(motion.turns, context - 1),
        centroids=on_device((motion.centroids[:, -1] - origin) * (motion.sizes > 0)[:, None], device),
        orientations=on_device(motion.orientations[:, -1], device),
        radii=on_device(motion.radii[:, None], device),
        sizes=on_device(motion.sizes[:, None].astype(float), device),
    )
    return Observation(
        window, origin, groups, index, anchors, tokens, wobbles, strains, mobility, reshaped, interval
    )


def _stirred(
    means: list[NDArray], quats: list[NDArray], scales: list[NDArray], index: NDArray
) -> tuple[NDArray, NDArray]:
    """Each row's mobility, and whether its shape has changed. A newborn goes with its group."""
    reach, reshaped = np.zeros(len(index)), np.zeros(len(index), bool)
    for frame in range(len(means) - 1):
        _note_changes(
            means[frame], means[-1], quats[frame], quats[-1], scales[frame], scales[-1], reach, reshaped
        )
    reach[index < 0] = 0
    newborn = np.isnan(means[-2][:, 0]) & (index >= 0)
    pace = reach @ reach / reach.sum() if reach.any() else 1
    mobility = np.where(newborn, 1, np.clip(reach / (_STILL * pace) - 1, 0, 1))
    return mobility.astype(np.float32), reshaped | newborn


@kernel
def _note_changes(
    then: NDArray,
    now: NDArray,
    quats_then: NDArray,
    quats_now: NDArray,
    scales_then: NDArray,
    scales_now: NDArray,
    reach: NDArray,
    reshaped: NDArray,
) -> None:
    for row in range(len(now)):
        squared, changed = 0.0, quats_then[row, 3] != quats_now[row, 3]
        for axis in range(3):
            squared += np.float64(now[row, axis] - then[row, axis]) ** 2
            changed |= (quats_then[row, axis] != quats_now[row, axis]) | (
                scales_then[row, axis] != scales_now[row, axis]
            )
        if not np.isnan(squared):
            reach[row] = max(reach[row], np.sqrt(squared))
            reshaped[row] |= changed


def _evenly_timed(motion: Kinematics, resample: NDArray) -> Kinematics:
    signals = {name: getattr(motion, name) for name in ("shifts", "turns", "wobbles", "strains")}
    return replace(motion, **{name: resample.astype(steps.dtype) @ steps for name, steps in signals.items()})
