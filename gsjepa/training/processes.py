"""This process's place among those that torchrun started. Alone, it is the first of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, distributed

from gsjepa.model.device import choose_device


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def mean(values: Tensor) -> Tensor:
    """Over all processes, each of which must call this. It overwrites `values`."""
    if distributed.is_initialized():
        distributed.all_reduce(values)
    return values / count()


@contextmanager
def joined(device_name: str) -> Iterator[torch.device]:
    """This process's device. Under torchrun that is the GPU of its local rank, or else the CPU."""
    device = choose_device(device_name)
    if (
        not distributed.is_available()
        or not distributed.is_torchelastic_launched()
        or distributed.is_initialized()
    ):
        yield device
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    else:
        device = torch.device("cpu")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()
