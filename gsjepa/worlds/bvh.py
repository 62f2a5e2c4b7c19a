"""Motion capture in Biovision's BVH format, as the pose of every bone in every frame."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.geometry.rotations import rotate, rotvec_to_matrix

_ENTRY = re.compile(
    r"\b(?:ROOT|JOINT|End Site)\b[^{]*\{|\bOFFSET(?:\s+[^\s}]+){3}|\b[XYZ](?:position|rotation)\b|\}", re.I
)
_MOTION = re.compile(r"^\s*MOTION\s+Frames:\s*(\d+)\s+Frame Time:\s*(\S+)", re.I | re.M)


@dataclass(frozen=True)
class Motion:
    """B bones over T frames, in the file's units and axes. A bone runs from a joint to a child."""

    rotations: Tensor  # (T, B, 3, 3), from the rest pose to the world
    starts: Tensor  # (T, B, 3)
    ends: Tensor  # (T, B, 3)
    frame_time: float  # seconds
    names: tuple[str, ...]  # of the joint at which each bone starts
    name: str

    def __len__(self) -> int:
        return len(self.rotations)

    def __getitem__(self, frames: slice) -> "Motion":
        """Some of the frames; a step lowers the frame rate."""
        poses = self.rotations[frames], self.starts[frames], self.ends[frames]
        return Motion(*poses, self.frame_time * (frames.step or 1), self.names, self.name)


@dataclass
class _Joint:
    name: str
    parent: int  # -1 for a root
    offset: list[float] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)


def read_bvh(path: str | Path) -> Motion:
    """The bones of a BVH file, without those of zero length."""
    path = Path(path)
    try:
        return _parse(path.read_text("utf-8", "replace"), path.stem)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a whole BVH file: {error}. Export it again.") from error


def _parse(text: str, name: str) -> Motion:
    header = _MOTION.search(text)
    if header is None:
        raise ValueError("it has no MOTION section")
    joints = _skeleton(text[: header.start()])
    shape = int(header[1]), sum(len(joint.channels) for joint in joints)
    values = np.array(text[header.end() :].split(), float)
    if values.size != shape[0] * shape[1] or not values.size:
        raise ValueError(f"it holds {values.size:,} values for {shape[0]:,} frames of {shape[1]} channels")
    rotations, places = _poses(joints, torch.from_numpy(values).reshape(shape))
    ends = [index for index, joint in enumerate(joints) if joint.parent >= 0 and any(joint.offset)]
    starts = [joints[index].parent for index in ends]
    rotations, places, names = rotations.float(), places.float(), tuple(joints[i].name for i in starts)
    return Motion(rotations[:, starts], places[:, starts], places[:, ends], float(header[2]), names, name)


def _skeleton(hierarchy: str) -> list[_Joint]:
    """Joints and end sites, each after its parent."""
    joints: list[_Joint] = []
    current = -1
    for entry in _ENTRY.findall(hierarchy):
        word, *rest = entry.removesuffix("{").split()
        if entry.endswith("{"):
            joints.append(_Joint(" ".join(rest), current))
            current = len(joints) - 1
        elif current < 0:
            raise ValueError(f"its {word!r} is outside every joint")
        elif word == "}":
            current = joints[current].parent
        elif rest:
            joints[current].offset = [float(value) for value in rest]
        else:
            joints[current].channels.append(word.lower())
    if current >= 0 or not joints or not all(joint.offset for joint in joints):
        raise ValueError("its HIERARCHY lacks a joint, an OFFSET or a closing brace")
    return joints


def _poses(joints: list[_Joint], values: Tensor) -> tuple[Tensor, Tensor]:
    """Each joint's world rotation (T, J, 3, 3) and position (T, J, 3)."""
    axes = ["xyz".index(channel[0]) for joint in joints for channel in joint.channels]
    turns = rotvec_to_matrix(values.deg2rad().T[..., None] * torch.eye(3)[axes, None])
    columns = zip(axes, values.T, turns, strict=True)
    # The last slot is the world, which a root's parent of -1 finds.
    rotations = torch.eye(3).to(values).repeat(len(joints) + 1, len(values), 1, 1)
    places = values.new_zeros(len(joints) + 1, len(values), 3)
    for index, joint in enumerate(joints):
        rotation, offset = rotations[joint.parent], values.new_tensor(joint.offset).repeat(len(values), 1)
        for channel, (axis, value, turn) in zip(joint.channels, columns, strict=False):
            if channel.endswith("position"):
                offset[:, axis] = value
            else:
                rotation = rotation @ turn
        rotations[index] = rotation
        places[index] = places[joint.parent] + rotate(rotations[joint.parent], offset)
    return rotations[:-1].transpose(0, 1), places[:-1].transpose(0, 1)
