"""The paper network's parts, put together."""

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast import Forecaster, Latent
from gsjepa.model.config import Config
from gsjepa.model.decoding import Bank, Increment
from gsjepa.model.network import Interval, Network
from gsjepa.model.paper.decoder import Decoder
from gsjepa.model.paper.encoder import Encoder
from gsjepa.model.paper.forecaster import PaperForecaster
from gsjepa.model.paper.layers import HEADS
from gsjepa.model.paper.state import State
from gsjepa.model.paper.transition import Transition


class PaperNetwork(Network):
    encoder: Encoder

    def __init__(self, config: Config) -> None:
        if config.width % HEADS or config.context < 3:
            raise InputError(
                f"The paper architecture needs a model.width that {HEADS} heads can share and a "
                f"model.context of 3 or more, not {config.width} and {config.context}."
            )
        super().__init__(config)
        self.encoder, self.transition, self.decoder = Encoder(config), Transition(config), Decoder(config)

    def advance(self, state: State, interval: Interval) -> State:
        return self.transition(state, interval)

    def decode(self, start: State, end: State, source: Bank, steps: int) -> Increment:
        return self.decoder(start.latent, end.latent, source, steps)

    def latent(self, state: State, context: State) -> Latent:
        return state.latent

    def calibrate(self, speed: float, action_scale: Tensor | None, times: tuple[float, float]) -> None:
        if self.config.action_size and action_scale is not None:
            self.transition.action_scale.copy_(action_scale)
        if self.config.absolute_time:
            self.transition.span.copy_(torch.tensor(times))

    def forecaster(self, name: str) -> Forecaster:
        return PaperForecaster(self, name)
