"""The forecasts to beat: nothing moves, or each centre keeps its velocity, or its acceleration."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gsjepa.forecast.groups import Groups
from gsjepa.forecast.protocol import Step
from gsjepa.scene import Gaussians, Trajectory
from gsjepa.scene.timing import median_interval
from gsjepa.tracking.paths import known_means

_TIMED = 8  # frames


@dataclass(frozen=True)
class Extrapolation:
    """The polynomial through each centre's last `context` positions. Shapes and colours stay as they are."""

    name: str
    context: int
    read_only = True

    @property
    def min_context(self) -> int:
        return self.context

    def encode(self, history: Trajectory, interval: float | None = None) -> tuple[Tensor, Tensor]:
        """Each centre's last step, and the change in that step, for steps that last `interval`."""
        interval = usual_interval(history.times) if interval is None else interval
        recent = history[-self.context :]
        means, gaps = _complete_means(recent), (recent.times.diff() / interval).tolist()
        zero = torch.zeros_like(means[-1])
        velocity = (means[-1] - means[-2]) / gaps[-1] if gaps else zero
        if len(gaps) < 2:
            return velocity, zero
        acceleration = (velocity - (means[-2] - means[-3]) / gaps[-2]) / ((gaps[-1] + gaps[-2]) / 2)
        return velocity.add(acceleration, alpha=(gaps[-1] - 1) / 2), acceleration

    def advance(self, state: tuple[Tensor, Tensor], source: Gaussians, steps: int) -> Step:
        velocity, acceleration = state
        travel = (velocity * steps).add_(acceleration, alpha=steps * (steps + 1) / 2)
        moved = source.replace(means=source.means + travel.to(source.means))
        return Step((velocity.add(acceleration, alpha=steps), acceleration), moved)


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Extrapolation("static", 1),
        Extrapolation("constant-velocity", 2),
        Extrapolation("constant-acceleration", 3),
    )
}


def usual_interval(times: Tensor) -> float:
    """How long a coming step is taken to last, as the default model takes it."""
    return median_interval(times[-_TIMED:].numpy()) if len(times) > 1 else 1.0


def _complete_means(history: Trajectory) -> list[Tensor]:
    """Centres in each frame, oldest first. Before its birth, a Gaussian is taken to move with its group."""
    means = [known_means(history[-1])]
    for frame in reversed(history[:-1]):
        later, earlier = means[0], known_means(frame)
        unborn = np.flatnonzero(np.isnan(earlier[:, 0]) & ~np.isnan(later[:, 0]))
        if len(unborn):
            groups = Groups.of(history[-1])
            back = groups.fit(later, earlier)[groups.index.numpy()[unborn]]
            earlier[unborn] = np.einsum("nij,nj->ni", back[:, :3, :3], later[unborn]) + back[:, :3, 3]
        means.insert(0, earlier)
    # A row that is not active has no motion, but must not gain a NaN that it did not have.
    return [torch.from_numpy(frame).nan_to_num(0) for frame in means]
