"""The cameras of the dataset that a scene was trained on, from a file beside it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading
from gsjepa.io.folders import RUN_FOLDERS
from gsjepa.io.listing import Source, list_frames

_NERF_FILES = ("transforms.json", "transforms_train.json", "transforms_val.json", "transforms_test.json")
_OPENGL_TO_OPENCV = np.diag([1.0, -1, -1, 1])
_BLENDER_SIZE = (800, 800)
_LEAST_AGREEMENT = 0.1  # length of the cameras' mean up vector


@dataclass(frozen=True, eq=False)
class View:
    name: str
    viewmat: np.ndarray  # (4, 4), world to camera, in OpenCV axes
    K: np.ndarray  # (3, 3)
    width: int
    height: int


@dataclass(frozen=True)
class DatasetViews(Sequence[View]):
    """A sequence of views, which is empty where there is no usable file of cameras."""

    views: tuple[View, ...] = ()
    notes: tuple[str, ...] = ()  # why a file was left out

    @property
    def up(self) -> str | None:
        """The axis, such as "-y", that is nearest to up in the pictures."""
        if not self.views:
            return None
        mean = -np.mean([view.viewmat[1, :3] for view in self.views], axis=0)
        axis = int(abs(mean).argmax())
        return "+-"[int(mean[axis] < 0)] + "xyz"[axis] if np.linalg.norm(mean) > _LEAST_AGREEMENT else None

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: Any) -> Any:
        return self.views[index]


def dataset_views(path: Source) -> DatasetViews:
    """From the `cameras.json` (3DGS) or `transforms.json` (NeRF) of what `open` takes. Never raises."""
    with suppress(InputError):
        return views_beside(list_frames(path).frames[0])
    return DatasetViews()


def views_beside(frame: Path) -> DatasetViews:
    notes: list[str] = []
    for folder in _run_folders(frame.absolute()):
        for names in (["cameras.json"], _NERF_FILES[:1], _NERF_FILES[1:]):
            views: list[View] = []
            for path in (folder / name for name in names):
                try:
                    views += _read_views(path)
                except InputError as fault:
                    notes.append(f"The dataset's cameras are left out: {fault}")
            if views:
                return DatasetViews(tuple(views), tuple(notes))
    return DatasetViews((), tuple(notes))


def _run_folders(frame: Path) -> Iterator[Path]:
    """The frame's folder, and upwards for as long as that is part of a training run."""
    for folder in frame.parents:
        yield folder
        if folder.name not in RUN_FOLDERS and not re.fullmatch(r"\w*iteration_\d+", folder.name):
            return


def _read_views(path: Path) -> list[View]:
    with reading(path):
        if not path.is_file():
            return []
        limits.JSON_HEADER.check(path.stat().st_size)
        content = json.loads(path.read_bytes())
        if isinstance(content, list):
            return [_gaussian_splatting_view(camera) for camera in content]
        frames = [content | frame for frame in content["frames"]]
        size = _picture_size(path.parent, frames[0]) if frames and "w" not in frames[0] else _BLENDER_SIZE
        return [_nerf_view(frame, number, size) for number, frame in enumerate(frames)]


def _gaussian_splatting_view(camera: dict[str, Any]) -> View:
    pose = np.column_stack([camera["rotation"], camera["position"]])
    name = camera.get("img_name", camera.get("id"))
    return _view(str(name), pose, camera["fx"], camera["fy"], camera["width"], camera["height"], camera)


def _nerf_view(frame: dict[str, Any], number: int, size: tuple[int, int]) -> View:
    width, height = frame.get("w", size[0]), frame.get("h", size[1])

    def focal(axis: str, pixels: float) -> float | None:
        angle = frame.get(f"camera_angle_{axis}")
        return frame.get(f"fl_{axis}", angle and pixels / 2 / math.tan(angle / 2))

    fx, fy = focal("x", width), focal("y", height)
    pose = np.array(frame["transform_matrix"], float)[:3] @ _OPENGL_TO_OPENCV
    name = str(frame.get("file_path", number)).removeprefix("./")
    return _view(name, pose, fx or fy, fy or fx, width, height, frame)


def _view(
    name: str, pose: np.ndarray, fx: Any, fy: Any, width: int, height: int, centre: dict[str, Any]
) -> View:
    """From a camera-to-world pose (3, 4) in OpenCV axes."""
    K = np.array(
        [[fx, 0, centre.get("cx", width / 2)], [0, fy, centre.get("cy", height / 2)], [0, 0, 1]], float
    )
    viewmat = np.eye(4)
    viewmat[:3, :3] = (pose[:, :3] / np.linalg.norm(pose[:, :3], axis=0)).T
    viewmat[:3, 3] = -viewmat[:3, :3] @ pose[:, 3]
    rigid = abs(np.linalg.det(viewmat) - 1) < 0.01 and np.isfinite(viewmat).all()
    if not (rigid and np.isfinite(K).all() and min(fx, fy) > 0 and min(width, height) >= 1):
        raise InputError(f"gives {name} no usable pose, focal length or size.")
    return View(name, viewmat, K, int(width), int(height))


def _picture_size(folder: Path, frame: dict[str, Any]) -> tuple[int, int]:
    """NeRF's synthetic scenes state their size only in their pictures."""
    from PIL import Image

    for suffix in ("", ".png"):
        path = folder / f"{frame.get('file_path')}{suffix}"
        if path.is_file():
            with suppress(OSError), Image.open(path, formats=["PNG", "JPEG"]) as picture:
                return picture.size
    return _BLENDER_SIZE
