"""What each part of the method buys: small models trained with and without it, scored on fresh scenes.

python benchmarks/ablations.py FOLDER [STUDY...] [--seed N]

Studies: losses, priors, actions, existence, matcher. Finished runs in FOLDER are kept and not repeated.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

import gsjepa
from gsjepa import Comparison, Forecaster, Trajectory
from gsjepa.training.loop import train
from gsjepa.training.run_folder import Recipe, RunFolder
from gsjepa.training.settings import changed, preset
from gsjepa.worlds.foreseeable import pushed_world, sparking_world
from gsjepa.worlds.mixture import mixed_world
from gsjepa.worlds.table5 import paper_world, table5

SMALL = {
    "steps": 400,
    "batch": 24,
    "learning_rate": 4e-3,
    "validate_every": 200,
    "validation_samples": 128,
    "model": {"width": 48},
    "data": {"scenes": 300, "validation_scenes": 24, "routes": [[1, 1], [2, 2], [4, 4], [4, 4], [1, 3, 4]]},
}
TEST_SEEDS = range(9_000, 9_060)

MOTION = {"data": {"worlds": {"table5": 1, "mixed": 1}}}
NO_COMPOSITION = {"composition": 0, "se3": 0, "match": 0}
NO_TEACHER = {"endpoint": 0, "path": 0}
PUSHED = {"data": {"worlds": {"pushed": 1}}, "model": {"appearance": True}}
SPARKING = {"data": {"worlds": {"sparking": 1}}, "model": {"appearance": True, "existence": True, "slots": 1}}
REFINING = {"data": {"worlds": {"refining": 1}, "scenes": 100, "validation_scenes": 12}}


def comparisons(
    model: Forecaster, world: Callable[[int], Trajectory], route: tuple[int, ...]
) -> Iterator[Comparison]:
    return (gsjepa.compare(model, world(seed), 7 + seed % 8, route) for seed in TEST_SEEDS)


def consistency(model: Forecaster) -> dict[str, float]:
    """On a route that training never took. Errors are over that of constant velocity."""
    figures = {}
    for name, world in (("Table 5", paper_world), ("mixed", mixed_world)):
        found = list(comparisons(model, world, (2, 2, 2, 2)))
        steady = np.mean([each.fde["constant_velocity"] for each in found])
        figures[f"{name} error"] = np.mean([each.fde["composed"] for each in found]) / steady
        figures[f"{name} routes apart"] = np.mean([each.route_distance for each in found]) / steady
    return figures | {"latent distance": np.mean([each.latent_distance for each in found])}


def pushed_error(model: Forecaster) -> dict[str, float]:
    found = list(comparisons(model, pushed_world, (4, 4)))
    return {
        f"pushed body, {route}": np.mean([each.group_fde[route][0] for each in found])
        for route in ("direct", "composed")
    }


def fates(model: Forecaster) -> dict[str, float]:
    """Births and deaths four frames on. "Nothing changes" has an F1 of 0, and errs on every event."""
    counts, misplaced = defaultdict(lambda: np.zeros(3)), []
    for found in comparisons(model, sparking_world, (2, 2)):
        rows, newborn = len(found.source), found.truth_match.unmatched_target > 0.5
        born = torch.isin(found.group_labels, found.truth.groups[newborn])
        active = found.composed.active
        for kind, said, true in (
            ("death", ~active[:rows], found.truth_match.unmatched_source > 0.5),
            ("birth", active[rows:], born),
        ):
            counts[kind] += [int(each.sum()) for each in (said & true, said != true, true)]
        for row in newborn.nonzero()[:, 0]:
            misplaced.append(
                (found.composed.means[rows + found.truth.groups[row]] - found.truth.means[row]).norm()
            )
    figures = {f"{kind} F1": 2 * right / (2 * right + wrong) for kind, (right, wrong, _) in counts.items()}
    _, wrong, events = sum(counts.values())
    return figures | {
        "mistakes": wrong,
        "mistakes of no change": events,
        "birthplace error": np.mean(misplaced),
    }


def clean_error(model: Forecaster) -> dict[str, float]:
    found = list(comparisons(model, lambda seed: table5(seed, 3, 12).scene, (4, 4)))
    return {name: np.mean([each.fde[name] for each in found]) for name in ("composed", "constant_velocity")}


STUDIES = {
    "losses": (
        consistency,
        {
            "all": [MOTION],
            "no composition": [MOTION, {"loss": NO_COMPOSITION}],
            "no teacher": [MOTION, {"loss": NO_TEACHER}],
            "direct geometry only": [
                MOTION,
                {"loss": NO_COMPOSITION | NO_TEACHER | {"composed_geometry": False}},
            ],
        },
    ),
    "priors": (
        consistency,
        {"all": [MOTION], "with priors": [MOTION, {"loss": {"rigid": 0.1, "smooth": 0.1, "static": 0.1}}]},
    ),
    "actions": (pushed_error, {"actions": [PUSHED], "no actions": [PUSHED, {"data": {"actions": False}}]}),
    "existence": (fates, {"existence": [SPARKING, {"steps": 800}]}),
    "matcher": (
        clean_error,
        {
            "true ids": [REFINING],
            "through the matcher": [REFINING, {"data": {"matcher": True}}],
            "untrained": [REFINING, {"steps": 1, "learning_rate": 0}],
        },
    ),
}


def trained(folder: Path, changes: list[dict], seed: int) -> Forecaster:
    settings = preset("default")
    for change in (SMALL, *changes, {"seed": seed}):
        settings = changed(settings, change, folder.name)
    run = RunFolder(folder)
    if not any(record["step"] == settings.steps for record in run.metrics()):
        train(folder, None if run.recipe_file.exists() else Recipe(settings))
    return gsjepa.load_model(folder)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for study in arguments.studies:
        score, variants = STUDIES[study]
        for name, changes in variants.items():
            figures = score(trained(arguments.folder / f"{name} {arguments.seed}", changes, arguments.seed))
            print(
                f"{study}, {name}:",
                "; ".join(f"{key} {value:.4g}" for key, value in figures.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
