"""How well a model forecasts, beside the baselines, on scenes that it was not trained on.

python benchmarks/forecasting.py DATA_FOLDER [--model M] [--poses TRAJECTORY...] [--share 0.2]

FDE is the mean over horizons 1, 2, 4 and 8, on the paper's primary routes.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from forecasting_scenes import chaotic_body, recorded_poses, tosses
from scipy.spatial.transform import Rotation

import gsjepa
from gsjepa import Forecaster, Gaussians, Trajectory
from gsjepa.forecast.rollout import Forecast
from gsjepa.forecast.routes import PRIMARY_ROUTES
from gsjepa.geometry.rotations import quat_multiply
from gsjepa.worlds.mocap import body, read_bvh
from gsjepa.worlds.table5 import table5

# Training draws from seed sequences of three numbers, so no single number repeats one of its scenes.
FIRST_SEED = 7_000
TEST_PEOPLE = ("02", "09", "105")


def windows(scenes: Iterable[Trajectory], context: int, each: int, horizon: int = 8) -> Iterator[Trajectory]:
    """Up to `each` evenly spread stretches of a scene: `context` frames, then `horizon` more."""
    for scene in scenes:
        room = len(scene) - context - horizon
        starts = (np.arange(each) + 0.5) / each * (room + 1)
        yield from (
            scene[start : start + context + horizon] for start in np.unique(starts.astype(int)) if room >= 0
        )


def measure(
    model: Forecaster, stretches: Iterable[Trajectory], horizons: tuple[int, ...] = (1, 2, 4, 8)
) -> dict:
    found = defaultdict(list)
    for stretch in stretches:
        forecast = Forecast(model, stretch, len(stretch) - 1 - horizons[-1])
        for horizon in horizons:
            end = forecast.along(PRIMARY_ROUTES[horizon])
            for name, error in (end.fde or {}).items():
                found[name].append(error)
            if horizon > 1:
                found["apart"].append(end.route_distance)
        if end.covariance_errors and len(end.source) < 100:
            found["covariance"].append(float(end.covariance_errors["direct"].nanmean()))
    return {name: np.mean(values) for name, values in found.items()} | {
        "windows": len(found["direct"]) // len(horizons)
    }


def print_heads() -> None:
    """`apart` is the distance between the routes; the ratios are the worse route's to the baselines."""
    print(f"{'':31} windows    direct  composed     apart    static  const. v /const /better   covar")


def report(title: str, found: dict) -> None:
    steady, better = found["constant_velocity"], min(found["constant_velocity"], found["static"])
    worse = max(found["direct"], found["composed"])
    print(
        f"{title:34} {found['windows']:4} {found['direct']:9.5f} {found['composed']:9.5f}"
        f" {found['apart']:9.5f} {found['static']:9.5f} {steady:9.5f} {worse / steady:6.2f}"
        f" {worse / better:7.2f} {found.get('covariance', np.nan):7.3f}",
        flush=True,
    )


def ungrouped(scene: Trajectory) -> Trajectory:
    return scene.with_frames(
        gsjepa.scene.LazyFrames(len(scene), lambda frame: scene[frame].replace(groups=None))
    )


def accuracy(model: Forecaster, data: Path, poses: list[Path], share: float) -> None:
    def some(count: int) -> int:
        return max(round(count * share), 1)

    def worlds(**options: object) -> Iterator[Trajectory]:
        return (table5(FIRST_SEED + seed, **options).scene for seed in range(some(100)))

    print_heads()
    report("Table 5, 4 frames", measure(model, windows(worlds(), 4, 3)))
    report("  stretching on their own axes", measure(model, windows(worlds(stretch="own"), 4, 1)))
    report("  2 frames", measure(model, windows(worlds(), 2, 1)))
    report("  8 frames", measure(model, windows(worlds(), 8, 1)))
    report("  8 frames, noise 1e-3", measure(model, windows(worlds(noise=1e-3), 8, 2)))
    for title, groups, per_group in (("  100 groups of 6", 100, 6), ("  5 groups of 2,000", 5, 2000)):
        large = (table5(FIRST_SEED + seed, groups, per_group).scene for seed in range(some(4)))
        report(f"{title}, 4 frames", measure(model, windows(large, 4, 1)))

    paths = [
        path
        for path in sorted((data / "motion" / "cmu").glob("*.bvh"))
        if path.name.split("_")[0] in TEST_PEOPLE
    ]
    people = [body(read_bvh(path)[1:], per_bone=8) for path in paths]
    report("People", measure(model, windows(people, 8, some(8))))
    report("  found groups", measure(model, windows(map(ungrouped, people), 8, some(8))))
    tiger = gsjepa.open(data / "sequences" / "tiger")
    stretches = (tiger[: at + 5] for at in range(3, len(tiger) - 4, 1 if share > 0.5 else 2))
    report("Tiger, horizons 1, 2 and 4", measure(model, stretches, (1, 2, 4)))
    thrown = tosses(data / "motion" / "cube_tosses.npz", range(450, 450 + some(100)))
    report("Tossed cubes, 8 frames", measure(model, windows(thrown, 8, 3)))
    report("  4 frames", measure(model, windows(thrown, 4, 3)))
    report("Chaotic bodies", measure(model, windows(map(chaotic_body, range(some(20))), 8, 5)))
    for path in poses:
        report(f"Poses: {path.stem}"[:34], measure(model, windows([recorded_poses(path)], 8, some(150))))


def invariance(model: Forecaster, scene: Trajectory, at: int) -> float:
    """How much of its motion a forecast changes by in other units, axes, origin and row order."""
    turn, order = (
        Rotation.random(rng=0),
        torch.randperm(len(scene[0]), generator=torch.Generator().manual_seed(0)),
    )
    matrix, quat = (torch.from_numpy(x).float() for x in (turn.as_matrix(), turn.as_quat(scalar_first=True)))
    origin = torch.tensor([3e3, -5e3, 1e3])

    def elsewhere(frame: Gaussians) -> Gaussians:
        means, quats = 1000 * frame.means @ matrix.T + origin, quat_multiply(quat, frame.quats)
        return frame.replace(means=means, quats=quats, scales=1000 * frame.scales)[order]

    here = gsjepa.compare(model, scene, at, (4, 4))
    there = gsjepa.compare(model, scene.with_frames(map(elsewhere, scene)), at, (4, 4))
    change = ((there.composed.means - origin) @ matrix / 1000 - here.composed.means[order]).norm(dim=1).mean()
    return float(change / (here.composed.means - here.source.means).norm(dim=1).mean())


def still_drift(model: Forecaster) -> float:
    """The drift of a still floor, against the travel of the bodies above it, with found groups."""
    world = table5(FIRST_SEED, 4, 200).scene
    floor = world[0].replace(means=world[0].means * torch.tensor([3, 0, 3]) - torch.tensor([0, 2, 0]))
    frames = [
        Gaussians(
            *(
                torch.cat([getattr(frame, name), getattr(floor, name)])
                for name in ("means", "quats", "scales")
            )
        )
        for frame in world
    ]
    end = gsjepa.compare(model, Trajectory(frames), 10, (4, 4))
    moving, still = (end.composed.means - end.source.means).norm(dim=1).chunk(2)
    return float(still.mean() / moving.mean())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--poses", type=Path, nargs="*", default=[], help="TUM or EuRoC trajectories")
    parser.add_argument("--share", type=float, default=1, help="of the windows, for a quick look")
    arguments = parser.parse_args()
    model = gsjepa.load_model(arguments.model)
    accuracy(model, arguments.data, arguments.poses, arguments.share)
    scenes = {
        "Table 5": table5(FIRST_SEED).scene,
        "a person": body(read_bvh(arguments.data / "motion" / "cmu" / "02_03.bvh")[1:20]),
        "tiger": gsjepa.open(arguments.data / "sequences" / "tiger"),
    }
    for name, scene in scenes.items():
        change = invariance(model, scene, 9)
        print(f"Other units, axes, origin and row order change {name} by {change:.3%} of its motion")
    print(f"A still floor drifts by {still_drift(model):.3%} of the bodies' travel")


if __name__ == "__main__":
    main()
