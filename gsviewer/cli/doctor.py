"""`gsviewer doctor`."""

import platform
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from gsjepa.errors import InputError

_PACKAGES = ("gsviewer", "torch", "numba", "pyside6-essentials", "open3d", "gsplat")


def doctor() -> None:
    """Report the device and which renderers work, with the remedy for each that does not."""
    for name, finding in _findings():
        print(f"{name:18}{finding}", flush=True)


def _findings() -> Iterator[tuple[str, str]]:
    yield "System", f"{platform.platform()}, Python {platform.python_version()}"
    yield "Packages", ", ".join(map(_release, _PACKAGES))
    yield "Window", _window()
    yield "Movies", _movies()
    yield "Device", _device()
    yield "Models", _models()
    yield from _renderers()


def _release(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"


def _verdict(problem: str | None) -> str:
    return f"does not work. {problem}" if problem else "works"


def _window() -> str:
    from gsviewer.ui.display import why_no_display

    remedy = "Use ssh -X or a desktop, with libxcb-cursor0 installed; `gsviewer render` needs neither."
    return _verdict((why := why_no_display()) and f"{why}. {remedy}")


def _movies() -> str:
    from gsviewer.inspection.exporting.encoding import ffmpeg_path

    try:
        return f"made by {ffmpeg_path()}"
    except InputError as error:
        return _verdict(str(error))


def _device() -> str:
    import shutil

    import torch

    from gsjepa.model.device import choose_device

    device = choose_device()
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)}, CUDA {torch.version.cuda})"
    if device.type == "cpu" and shutil.which("nvidia-smi"):
        return "cpu. There is an NVIDIA driver that this torch cannot use; install a CUDA build that fits it."
    return f"{device.type} ({torch.get_num_threads()} CPU threads)"


def _models() -> str:
    from gsjepa.model import bundled_models

    return ", ".join(bundled_models())


def _renderers() -> Iterator[tuple[str, str]]:
    """Each draws a Gaussian, and must hit the middle of the picture."""
    import numpy as np

    import gsjepa
    from gsviewer import rendering

    g = gsjepa.Gaussians(np.array([[0, 0, 4.0]]), np.ones((1, 4)), np.ones((1, 3)), colors=np.ones((1, 3)))
    camera = rendering.Camera(np.eye(4), [[16, 0, 8], [0, 16, 8], [0, 0, 1]], 16, 16)
    if sys.stderr.isatty():
        print("Trying the renderers; the first time, they compile.", file=sys.stderr)
    try:
        for name, style in (("cpu", "splats"), ("open3d", "ellipsoids"), ("gsplat", "splats")):
            picture = rendering.render(g, camera, style, name)
            blank = "" if picture.rgb[8, 8].any() else "Its picture was empty. Update the graphics driver."
            yield f"Renderer {name}", _verdict(picture.note or blank)
    finally:
        rendering.shutdown()
