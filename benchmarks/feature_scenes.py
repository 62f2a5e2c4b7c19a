"""Writes the inputs of `features.py` as a deformation field's exporter would, with none of gsjepa's code.

python benchmarks/feature_scenes.py FOLDER COUNT SEED

FOLDER/frames has 12 PLY frames of degree 3, with no ids or groups. Half of the Gaussians are a still floor,
and the rest lie on six shells that turn, drift and bend. FOLDER/shuffled.ply is the second frame in another
order, with one Gaussian in a hundred split and as many gone.
"""

import sys
from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation

FRAMES, BODIES = 12, 6
COLUMNS = [
    *("x", "y", "z", "nx", "ny", "nz"),
    *(f"f_dc_{index}" for index in range(3)),
    *(f"f_rest_{index}" for index in range(45)),
    "opacity",
    *(f"scale_{index}" for index in range(3)),
    *(f"rot_{index}" for index in range(4)),
]
MEANS, SCALES, QUATS = slice(0, 3), slice(55, 58), slice(58, 62)


def frames(count, rng):
    body = np.where(rng.random(count) < 0.5, 0, rng.integers(1, BODIES + 1, count))
    moves = (body > 0)[:, None]
    directions = rng.normal(size=(count, 3))
    shell = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    shell *= rng.uniform(0.2, 0.5, (BODIES + 1, 3))[body]
    rest = np.where(moves, shell, rng.uniform(-1, 1, (count, 3)) * [2.5, 0.01, 2.5])
    around = np.arange(BODIES + 1) * 2 * np.pi / BODIES
    centres = np.stack([1.5 * np.cos(around), np.full(BODIES + 1, -0.8), 1.5 * np.sin(around)], 1)
    spin, drift, sway = (rng.normal(0, spread, (BODIES + 1, 3)) for spread in (0.03, 0.01, 0.05))
    for still in (centres, spin, drift, sway):
        still[0] = 0
    attitudes = Rotation.random(count, rng)
    colours = rng.normal(0, 0.8, (BODIES + 1, 3))[body] + 0.5 * np.sin(9 * rest)
    looks = [
        colours + rng.normal(0, 0.2, (count, 3)),
        0.03 * rng.standard_normal((count, 45), np.float32),
        rng.normal(1, 2, count),
        rng.normal(np.log(3 / count**0.5), 0.5, (count, 3)),
    ]
    table = np.column_stack([rest, 0 * rest, *looks, np.zeros((count, 4))]).astype(np.float32)
    for time in range(FRAMES):
        turns = Rotation.from_rotvec(spin * time)[body]
        bent = rest + sway[body] * np.sin(0.3 * time + 3 * rest[:, 1:2])
        table[:, MEANS] = turns.apply(bent) + (centres + drift * time)[body]
        table[:, QUATS] = (turns * attitudes).as_quat(scalar_first=True)
        yield table


def refined(table, rng):
    parents, _, kept = np.split(table[rng.permutation(len(table))], [len(table) // 100, len(table) // 50])
    children = np.tile(parents, (2, 1))
    offsets = rng.normal(size=(len(children), 3)) * np.exp(children[:, SCALES])
    children[:, MEANS] += Rotation.from_quat(children[:, QUATS], scalar_first=True).apply(offsets)
    children[:, SCALES] -= np.log(1.6)
    return rng.permutation(np.concatenate([kept, children]))


def write(table, path):
    PlyData([PlyElement.describe(table.view([(name, "f4") for name in COLUMNS])[:, 0], "vertex")]).write(path)


if __name__ == "__main__":
    folder, rng = Path(sys.argv[1]), np.random.default_rng(int(sys.argv[3]))
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    for time, table in enumerate(frames(int(sys.argv[2]), rng)):
        write(table, folder / f"frames/time_{time:05}.ply")
        if time == 1:
            write(refined(table, rng), folder / "shuffled.ply")
