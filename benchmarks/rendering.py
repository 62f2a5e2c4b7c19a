"""Frame times of the CPU renderer against Open3D's own splat renderer, with every Gaussian moving.

python benchmarks/rendering.py DATA_FOLDER [--counts 10000 100000 1000000] [--no-peer]
"""

import argparse
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import gsjepa
import gsviewer
from gsviewer.rendering import Lines, Orbit

WIDTH, HEIGHT = 960, 540
CAPTURES = ("plant.splat", "guitar.compressed.ply", "skull.sog", "playbot")


def generated(count):
    """Flat, randomly turned Gaussians on a dozen spheres, which they cover a few times over."""
    rng = np.random.default_rng(count)
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    means = rng.uniform(-1, 1, (12, 3))[rng.integers(12, size=count)] + 0.5 * directions
    scales = rng.lognormal(0, 0.5, (count, 3)) * [1, 1, 0.2] * 3 / count**0.5
    opacities, colors = rng.uniform(0.1, 1, count), 0.5 + 0.5 * directions
    return gsjepa.Gaussians(np.float32(means), rng.normal(size=(count, 4)), scales, opacities, colors)


def moving(means, reach):
    """Four frames' means, in which each Gaussian sways."""
    return [means + np.float32(0.01 * reach) * np.sin(means[:, ::-1] * 3 / reach + step) for step in range(4)]


def milliseconds(draw, frames, seconds):
    """The median over at least three frames, after one to warm up."""
    draw(frames[-1])
    times = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        draw(frames[len(times) % len(frames)])
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def ours(g, frames, camera, **options):
    def draw(means):
        gsviewer.render(g.replace(means=means), camera, **options)

    return milliseconds(draw, frames, 0.4)


def open3d_splats(columns, frames, camera):
    """Runs in a process of its own, as Open3D may abort."""
    import open3d as o3d

    global renderer  # destroying it can abort too
    renderer = globals().get("renderer") or o3d.visualization.rendering.OffscreenRenderer(WIDTH, HEIGHT)
    material = o3d.visualization.rendering.MaterialRecord()
    material.shader = "gaussianSplat"
    material.gaussian_splat_sh_degree = 2 if "f_rest" in columns else 0
    cloud = o3d.t.geometry.PointCloud(frames[0])
    for name, values in columns.items():
        cloud.point[name] = o3d.core.Tensor(values)
    renderer.scene.clear_geometry()
    renderer.scene.set_background((0, 0, 0, 1))
    renderer.scene.add_geometry("splats", cloud, material, False)
    renderer.setup_camera(camera.K, camera.viewmat, WIDTH, HEIGHT)
    images = []

    def draw(means):
        cloud.point.positions = o3d.core.Tensor.from_numpy(means)
        renderer.scene.scene.update_geometry("splats", cloud, renderer.scene.scene.UPDATE_POINTS_FLAG)
        images.append(np.asarray(renderer.render_to_image()))

    return milliseconds(draw, frames, 0), images[-1]


def peer_columns(g):
    """As Open3D holds a 3DGS file. It draws harmonics up to degree 2."""
    columns = {
        "rot": g.quats / g.quats.norm(dim=1, keepdim=True),
        "scale": g.scales,
        "opacity": g.opacities.logit(1e-6)[:, None],
        "f_dc": (g.colors - 0.5) / gsjepa.scene.SH_C0,
    } | ({} if g.sh is None else {"f_rest": g.sh[:, :8]})
    return {name: values.contiguous().numpy() for name, values in columns.items()}


def measure(name, g, peer):
    orbit = Orbit.framing(g.means, g.scales)
    camera, frames = orbit.camera(WIDTH, HEIGHT), moving(g.means.numpy(), orbit.distance / 3)
    splats, ellipsoids = (ours(g, frames, camera, style=s, renderer="cpu") for s in ("splats", "ellipsoids"))
    line = f"{name:22} {len(g):9,}  splats {splats:5.1f}  ellipsoids {ellipsoids:5.1f}"
    if peer:
        theirs, image = peer.submit(open3d_splats, peer_columns(g), frames, camera).result()
        lit = [(rgb.max(-1) > 16).mean() for rgb in (image, gsviewer.render(g, camera, renderer="cpu").rgb)]
        line += f"  Open3D {theirs:6.0f} ({theirs / splats:.0f}x, {theirs / ellipsoids:.0f}x)"
        line += f", which lights {lit[0] / lit[1]:.0%} as many pixels"
    if len(g) > 200_000:
        line += f"  budget of 100k {ours(g, frames, camera, renderer='cpu', budget=100_000):.1f}"
    if len(g) == 100_000:
        lines = [Lines(frames[0], frames[2])]
        line += f"  with 100k lines {ours(g, frames, camera, renderer='cpu', overlays=lines):.1f}"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds captures/")
    parser.add_argument("--counts", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    print(f"Milliseconds a frame at {WIDTH}x{HEIGHT} on {os.cpu_count()} cores")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        peer = None if options.no_peer else child
        for count in options.counts:
            measure("generated", generated(count), peer)
        for name in CAPTURES:
            measure(name, gsjepa.open(options.data / "captures" / name)[0], peer)


if __name__ == "__main__":
    main()
