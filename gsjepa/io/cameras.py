"""The cameras of the dataset that a scene was trained on, from a file beside it."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gsjepa.errors import InputError
from gsjepa.io import limits
from gsjepa.io.faults import reading
from gsjepa.io.listing import Source, list_frames
from gsjepa.io.runs import run_folders

_NERF_FILES = ("transforms.json", "transforms_train.json", "transforms_val.json", "transforms_test.json")
_OPENGL_TO_OPENCV = np.array([1.0, -1, -1, 1])  # a factor for each column of a pose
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
        mean = -np.array([view.viewmat for view in self.views])[:, 1, :3].mean(0)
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
    for folder in run_folders(frame):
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


def _read_views(path: Path) -> list[View]:
    with reading(path):
        if not path.is_file():
            return []
        limits.JSON_HEADER.check(path.stat().st_size)
        content = json.loads(path.read_bytes())
        if isinstance(content, list):
            return _gaussian_splatting_views(content) if content else []
        frames = [content | frame for frame in content["frames"]]
        return _nerf_views(frames, path.parent) if frames else []


def _gaussian_splatting_views(cameras: list[dict[str, Any]]) -> list[View]:
    rotations, positions = (
        np.array([each[key] for each in cameras], float) for key in ("rotation", "position")
    )
    names = [str(each.get("img_name", each.get("id"))) for each in cameras]
    lenses = [_lens(each, each["fx"], each["fy"], each["width"], each["height"]) for each in cameras]
    return _views(names, np.dstack([rotations, positions]), lenses)


def _nerf_views(frames: list[dict[str, Any]], folder: Path) -> list[View]:
    size = _BLENDER_SIZE if "w" in frames[0] else _picture_size(folder, frames[0])

    def focal(frame: dict[str, Any], axis: str, pixels: float) -> float | None:
        angle = frame.get(f"camera_angle_{axis}")
        return frame.get(f"fl_{axis}", angle and pixels / 2 / math.tan(angle / 2))

    def lens(frame: dict[str, Any]) -> tuple[float, ...]:
        width, height = frame.get("w", size[0]), frame.get("h", size[1])
        fx, fy = focal(frame, "x", width), focal(frame, "y", height)
        return _lens(frame, fx or fy, fy or fx, width, height)

    names = [str(frame.get("file_path", number)).removeprefix("./") for number, frame in enumerate(frames)]
    poses = np.array([frame["transform_matrix"][:3] for frame in frames], float) * _OPENGL_TO_OPENCV
    return _views(names, poses, list(map(lens, frames)))


def _lens(camera: dict[str, Any], fx: Any, fy: Any, width: int, height: int) -> tuple[float, ...]:
    return fx, fy, camera.get("cx", width / 2), camera.get("cy", height / 2), width, height


def _views(names: list[str], poses: np.ndarray, lenses: list[tuple[float, ...]]) -> list[View]:
    """From camera-to-world poses (N, 3, 4) in OpenCV axes. A camera that lost its tracking is left out."""
    numbers = np.array(lenses, float)
    K, viewmats = np.tile(np.eye(3), (len(names), 1, 1)), np.tile(np.eye(4), (len(names), 1, 1))
    K[:, [0, 1, 0, 1], [0, 1, 2, 2]] = numbers[:, :4]
    viewmats[:, :3, :3] = (poses[..., :3] / np.linalg.norm(poses[..., :3], axis=1, keepdims=True)).swapaxes(
        1, 2
    )
    viewmats[:, :3, 3:] = -viewmats[:, :3, :3] @ poses[..., 3:]
    rigid = (abs(np.linalg.det(viewmats) - 1) < 0.01) & np.isfinite(viewmats).all((1, 2))
    usable = rigid & np.isfinite(numbers).all(1) & (numbers[:, :2].min(1) > 0) & (numbers[:, 4:].min(1) >= 1)
    if not usable.any():
        raise InputError("gives no camera a usable pose, focal length and size.")
    sizes = numbers[:, 4:].astype(int).tolist()
    return [View(names[row], viewmats[row], K[row], *sizes[row]) for row in np.flatnonzero(usable).tolist()]


def _picture_size(folder: Path, frame: dict[str, Any]) -> tuple[int, int]:
    """NeRF's synthetic scenes state their size only in their pictures."""
    from PIL import Image

    for suffix in ("", ".png"):
        path = folder / f"{frame.get('file_path')}{suffix}"
        if path.is_file():
            with suppress(OSError), Image.open(path, formats=["PNG", "JPEG"]) as picture:
                return picture.size
    return _BLENDER_SIZE
