"""Where networks run."""

import torch

from gsjepa.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, then Apple's MPS, then the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    present = [kind for kind, count in counts.items() if count]
    kind, _, number = (present[0] if name == "auto" else str(name)).partition(":")
    if kind not in present or not (number or "0").isdecimal() or int(number or 0) >= counts[kind]:
        raise InputError(f"The device {name} is not available here; choose auto or {' or '.join(present)}.")
    return torch.device(kind, int(number)) if number else torch.device(kind)
