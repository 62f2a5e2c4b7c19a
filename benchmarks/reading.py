"""How fast scenes open, and how much memory a long sequence takes.

python benchmarks/reading.py [DATA_FOLDER]

With a folder of real scenes, it also times the packed formats against gaussforge.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import gsjepa

_PACKED = {".compressed.ply": "compressed.ply", ".sog": "sog", ".spz": "spz", ".splat": "splat"}


def random_frame(count: int) -> gsjepa.Gaussians:
    return gsjepa.Gaussians(
        torch.randn(count, 3),
        torch.randn(count, 4),
        0.002 + 0.01 * torch.rand(count, 3),
        torch.rand(count),
        torch.rand(count, 3),
        sh=0.1 * torch.randn(count, 15, 3),
    )


def median_seconds(runs: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Taken in turns, after a round that warms the file cache."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds + 1):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    return {name: float(np.median(taken[1:])) for name, taken in times.items()}


def one_large_ply(scratch: Path) -> None:
    import open3d

    path = scratch / "large.ply"
    gsjepa.save(random_frame(1_000_000), path)
    seconds = median_seconds(
        {
            "gsjepa": lambda: gsjepa.open(path)[0].valid,
            "Open3D": lambda: open3d.t.io.read_point_cloud(str(path)),
            "bytes alone": lambda: np.fromfile(path, np.uint8),
        }
    )
    print("A PLY of 1M Gaussians, degree 3 (target: 4x Open3D)")
    for name, taken in seconds.items():
        print(f"  {name:<12}{1000 * taken:6.0f} ms  {seconds['Open3D'] / taken:5.1f}x")
    path.unlink()


def long_sequences(scratch: Path) -> None:
    gsjepa.save(random_frame(100_000), scratch / "frame.ply")
    folders = {count: scratch / f"{count} frames" for count in (30, 300)}
    for count, folder in folders.items():
        folder.mkdir()
        for index in range(count):  # links spare the disk; each is still read and held on its own
            (folder / f"frame_{index}.ply").hardlink_to(scratch / "frame.ply")
    seconds = median_seconds(
        {str(n): lambda path=path: first_picture(path) for n, path in folders.items()}, 41
    )
    print("Sequences of 100k Gaussians, degree 3 (targets: the same wait; 1 GiB more at most, under 2.5 GiB)")
    for count, folder in folders.items():
        command = [sys.executable, __file__, "--read-all", str(folder)]
        taken, peak = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        print(
            f"  {count:>3} frames: first picture {1000 * seconds[str(count)]:.0f} ms, "
            f"all read at {count / taken:.0f} a second, peak {peak:.2f} GiB"
        )


def first_picture(path: Path) -> None:
    import gsviewer

    viewmat = np.eye(4)
    viewmat[2, 3] = 6
    camera = gsviewer.Camera(viewmat, np.array([[700, 0, 480], [0, 700, 270], [0, 0, 1]]), 960, 540)
    gsviewer.render(gsjepa.open(path)[0], camera, renderer="cpu")


def read_all(path: Path) -> None:
    scene, start = gsjepa.open(path), time.perf_counter()
    for _ in scene:
        pass
    print(json.dumps([time.perf_counter() - start, peak_gib()]))


def peak_gib() -> float:
    if sys.platform == "linux":  # where ru_maxrss would include the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30


def through_gaussforge(path: Path, kind: str) -> list[np.ndarray]:
    """Its `read` fails without higher harmonics, so: to PLY, then NumPy at its plainest, with no checks."""
    from gaussforge import GaussForge

    ply = GaussForge().convert(path.read_bytes(), kind, "ply")["data"]
    start = ply.index(b"end_header\n") + len(b"end_header\n")
    rows = np.frombuffer(ply, "<f4", offset=start).reshape(-1, ply[:start].count(b"property"))
    means, _, dc, rest, logits, logs, quats = np.split(rows, [3, 6, 9, -8, -7, -4], axis=1)
    sh = rest.reshape(len(rows), 3, rest.shape[1] // 3).transpose(0, 2, 1).copy()
    return [means.copy(), quats.copy(), np.exp(logs), 1 / (1 + np.exp(-logits)), 0.5 + 0.2821 * dc, sh]


def packed_formats(data: Path) -> None:
    print("Packed formats, against gaussforge")
    for suffix, kind in _PACKED.items():
        for path in sorted(data.glob(f"*/*{suffix}")):
            if path.stat().st_size < 2**19 or "old_layout" in path.name:  # which gaussforge refuses
                continue
            ours, theirs = median_seconds(
                {
                    "gsjepa": lambda path=path: gsjepa.open(path)[0].valid,
                    "gaussforge": lambda path=path, kind=kind: through_gaussforge(path, kind),
                },
                rounds=9,
            ).values()
            print(f"  {path.name:<28}{1000 * ours:6.1f} ms  {theirs / ours:5.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--read-all", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read_all:
        read_all(arguments.read_all)
        return
    torch.manual_seed(0)
    with TemporaryDirectory() as scratch:
        one_large_ply(Path(scratch))
        if arguments.data:
            packed_formats(arguments.data)
        long_sequences(Path(scratch))


if __name__ == "__main__":
    main()
