"""A model of your own: velocity that dies away. It forgets to pass that on, so its routes disagree.

python examples/own_model.py
cd examples && gsviewer --model own_model:Forgetful
"""

from torch import Tensor

import gsjepa
from gsjepa.worlds import demo

DRAG = 0.9


class Forgetful:
    context = 2

    def encode(self, history: gsjepa.Trajectory) -> Tensor:
        # A row that has just been born is NaN in the frame before.
        return (history[-1].means - history[-2].means).nan_to_num(0)

    def advance(self, velocity: Tensor, source: gsjepa.Gaussians, steps: int) -> gsjepa.Step:
        travel = velocity * sum(DRAG**step for step in range(steps))
        return gsjepa.Step(velocity, source.replace(means=source.means + travel))


class Consistent(Forgetful):
    def advance(self, velocity: Tensor, source: gsjepa.Gaussians, steps: int) -> gsjepa.Step:
        return gsjepa.Step(velocity * DRAG**steps, super().advance(velocity, source, steps).gaussians)


if __name__ == "__main__":
    for model in (Forgetful(), Consistent()):
        comparison = gsjepa.compare(model, demo(), at=20, partition=(2, 2, 4))
        print(f"{type(model).__name__}: the routes end {comparison.route_distance:.3f} apart")
