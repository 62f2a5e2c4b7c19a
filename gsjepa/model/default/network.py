"""The default network's parts, put together."""

import torch
from torch import Tensor

from gsjepa.forecast import Forecaster, Latent
from gsjepa.model.config import Config
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.default.decoder import Decoder
from gsjepa.model.default.encoder import Encoder
from gsjepa.model.default.forecaster import DefaultForecaster
from gsjepa.model.default.state import State
from gsjepa.model.default.transition import Transition
from gsjepa.model.network import Interval, Network

# Radians and log-scales a step that count as much in a latent as the scene's own speed.
_USUAL_TURN = 0.05
_USUAL_STRAIN = 0.03


class DefaultNetwork(Network):
    encoder: Encoder

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.encoder, self.transition, self.decoder = Encoder(config), Transition(config), Decoder(config)

    def advance(self, state: State, interval: Interval) -> State:
        return self.transition(state, interval)

    def decode(self, start: State, end: State, source: Bank, steps: int) -> Increment:
        return self.decoder(start, end, source, steps)

    def latent(self, state: State, context: State) -> Latent:
        """Without the travel channel, which counts from the context and so has no match in a teacher."""
        layout = state.layout
        unit = context.speeds + 1e-3 * state.radii + 1e-30

        def squashed(name: str, dimensions: int, scale: Tensor | float) -> Tensor:
            vectors = state.vectors[name][:, 1:, :dimensions].flatten(1) / scale
            return vectors * (1 + vectors.square().mean(-1, keepdim=True)).rsqrt()

        groups = [state.groups, squashed("shift", 3, unit), squashed("turn", 3, _USUAL_TURN)]
        own = [squashed("wobble", 3, layout.to_gaussians(unit)), squashed("strain", 6, _USUAL_STRAIN)]
        return Latent(state.scene, torch.cat(groups, -1), torch.cat([state.gaussians, *own], -1))

    def calibrate(self, speed: float, action_scale: Tensor | None, times: tuple[float, float]) -> None:
        if (actuator := self.transition.actuator) is not None and action_scale is not None:
            actuator.speed.fill_(speed)
            actuator.scale.copy_(action_scale)
        if (clock := self.transition.clock) is not None:
            clock.span.copy_(torch.tensor(times))

    def forecaster(self, name: str) -> Forecaster:
        return DefaultForecaster(self, name)
