"""A user's model works on copies, so that one that writes in place spoils no frame and no other route."""

from typing import Any

import numpy as np
from torch import Tensor

from gsjepa.scene import Gaussians, Trajectory


def copied(value: Any) -> Any:
    """Scenes, arrays and plain containers of them. Any other object may be large or alive, and is shared."""
    match value:
        case Tensor():
            return value.clone()
        case np.ndarray():
            return value.copy()
        case Gaussians():
            return value.replace(**copied(value.columns()), extras=copied(value.extras))
        case Trajectory():
            return value.with_frames(map(copied, value))
        case dict() if type(value) is dict:
            return {key: copied(each) for key, each in value.items()}
        case list() | tuple() if type(value) in (list, tuple):
            return type(value)(map(copied, value))
    return value
