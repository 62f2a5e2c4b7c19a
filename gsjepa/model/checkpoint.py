"""Checkpoints: safetensors, with the format's version and the network's configuration in the metadata."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.model.config import Config
from gsjepa.model.network import Network, build_network

_FORMAT = "gsjepa-checkpoint"
_VERSION = 1


def save_network(network: Network, path: Path) -> None:
    write_tensors(path, _FORMAT, _VERSION, network.state_dict(), {"config": asdict(network.config)})


def load_network(path: Path) -> Network:
    weights, details = read_tensors(path, _FORMAT, _VERSION)
    try:
        # Loading a model must not disturb the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            network = build_network(_checked(Config(**details["config"])))
        network.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[0].rstrip(".:")
        raise InputError(
            f"{path} has weights that do not fit its configuration ({cause}); save it again."
        ) from None
    return network


def _checked(config: Config) -> Config:
    """A damaged file must not be able to ask for all the memory there is."""
    for field in fields(config):
        if "range" in field.metadata:
            low, high = field.metadata["range"]
            if not low <= getattr(config, field.name) <= high:
                raise ValueError(f"{field.name} is out of range")
    return config


def write_tensors(path: Path, kind: str, version: int, tensors: Mapping[str, Tensor], details: dict) -> None:
    # One entry, because safetensors orders several at random, and equal models should be equal files.
    metadata = {"gsjepa": json.dumps({"format": kind, "version": version, **details})}
    contents = save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, metadata)
    with atomic_write(path) as temporary:
        temporary.write_bytes(contents)


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Tensor], dict]:
    foreign = InputError(
        f"{path} is not a {kind.replace('-', ' ')}, or was cut short; give a file that `gsjepa train` wrote."
    )
    try:
        with safe_open(path, "pt") as file:
            details = json.loads(file.metadata()["gsjepa"])
            if details["format"] != kind:
                raise foreign
            newer = details["version"] > version
            tensors = {} if newer else {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error}); check the path and its permissions.") from None
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise foreign from None
    if newer:
        raise InputError(
            f"{path} was written by a newer gsjepa (format {details['version']}); upgrade to open it."
        )
    return tensors, details
