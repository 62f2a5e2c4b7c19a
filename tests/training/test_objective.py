from copy import deepcopy
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import huber
from torch.nn.functional import binary_cross_entropy
from torch.testing import assert_close

from gsjepa import Gaussians, Trajectory, compare
from gsjepa.forecast.latent import token_distance
from gsjepa.model.decoding import Increment
from gsjepa.training.generated import generated_episodes
from gsjepa.training.objective import Objective
from gsjepa.training.priors import Structure
from gsjepa.training.routes import Departure
from gsjepa.training.trainer import Trainer
from gsjepa.worlds.foreseeable import pushed_world, sparking_world
from gsjepa.worlds.table5 import paper_world, refining_world

EVERY_TERM = {"se3": 0.4, "match": 0.5, "rigid": 0.1, "smooth": 0.1, "static": 0.1, "composed_geometry": True}
EVERY_PART = {"existence": True, "slots": 1, "absolute_time": True, "appearance": True, "action_size": 3}
BOTH = pytest.mark.parametrize("name", ["finetune", "paper"])


def test_each_term_is_what_forecasts_of_whole_scenes_give(tiny, awake, batch_of):
    """`compare` shares the network with training, but not the batches, plans, routes or geometry updates."""
    loss = {"every_cut": True, "discount": 0.5, "covariance": 0, **EVERY_TERM}
    settings, scene = tiny("paper", loss=loss), paper_world(3)
    network = awake(settings.model)
    _, terms = Objective(network, settings.loss)(batch_of([scene], settings, 6, 4), (1, 1, 2))
    model = network.forecaster("new")
    cuts = compare(model, scene, 6, (1, 1, 2)).steps
    targets = [model.encode(scene[: cut.frame + 1]).latent.latent for cut in cuts]

    def apart(a, b):
        return np.mean(
            [token_distance(level, a.levels()[level], x).mean() for level, x in b.levels().items()]
        )

    direct, composed = (
        [apart(getattr(cut, route), target) for cut, target in zip(cuts, targets, strict=True)]
        for route in ("direct_latent", "composed_latent")
    )
    gap = cuts[-1].direct_motion - cuts[-1].composed_motion
    expected = {
        "endpoint": np.average(direct, weights=[1, 0.5, 0.125]),
        "path": np.mean(composed),
        "composition": np.mean([cut.latent_distance for cut in cuts[1:]]),
        "geometry": np.mean([huber(0.1, errors.numpy()) for cut in cuts for errors in cut.errors.values()]),
        "se3": np.hypot(cuts[-1].se3_angle.numpy(), gap[:, :3, 3].norm(dim=1).numpy()).mean(),
        "match": huber(0.1, cuts[-1].route_distances.numpy()).mean(),
    }
    assert {name: terms[name].item() for name in expected} == pytest.approx(expected, rel=1e-3)


def test_the_total_has_the_weights_of_d_2(tiny, awake, batch_of):
    settings = tiny("paper")
    total, terms = Objective(awake(settings.model), settings.loss)(
        batch_of([paper_world()], settings, 5, 2), (1, 1)
    )
    weights = {"endpoint": 1, "geometry": 5, "path": 1, "composition": 0.5, "representation": 0.02}
    assert terms.keys() == weights.keys()
    assert_close(total, sum(weight * terms[name] for name, weight in weights.items()))


def test_existence_is_scored_by_cross_entropy_against_deaths(tiny, awake, batch_of):
    settings = tiny("paper", model={"existence": True}, loss={"centre": 0, "covariance": 0})
    scene = Trajectory(frame[: 18 if time <= 5 else 16] for time, frame in enumerate(paper_world()))
    network = awake(settings.model)
    _, terms = Objective(network, settings.loss)(batch_of([scene], settings, 5, 2), (2,))
    guess = compare(network.forecaster("new"), scene, 5, (2,)).direct.existence
    assert_close(terms["geometry"], binary_cross_entropy(guess, (torch.arange(18) < 16).float()))


@BOTH
def test_every_part_learns_and_the_teacher_gets_no_gradient(name, tiny, awake, batch_of):
    settings = tiny(name, model=EVERY_PART | {"diagonal_strain": False}, loss=EVERY_TERM)
    objective = Objective(awake(settings.model), settings.loss)
    batch = batch_of([pushed_world(0, 10), sparking_world(0, 10), refining_world()[:10]], settings, 5, 4)
    objective(batch, (2, 2))[0].backward()
    assert all(weight.grad is None for weight in objective.teacher.parameters())
    for part, weight in objective.network.named_parameters():
        assert weight.grad is not None and weight.grad.isfinite().all() and weight.grad.any(), part


def test_the_teacher_is_a_moving_average_of_the_encoder(tiny, awake):
    settings = tiny("paper", teacher_momentum=0.9)
    trainer = Trainer(awake(settings.model), generated_episodes(settings)[0], settings, torch.device("cpu"))
    before = deepcopy(trainer.objective.teacher)
    trainer.advance()
    modules = trainer.objective.teacher, before, trainer.network.encoder
    for new, old, student in zip(*(module.parameters() for module in modules), strict=True):
        assert not student.equal(old)
        assert_close(new, 0.9 * old + 0.1 * student, atol=1e-6, rtol=0)


@pytest.mark.parametrize("world", [paper_world, sparking_world, refining_world])
@pytest.mark.parametrize("labelled", [True, False])
def test_the_students_window_holds_nothing_from_after_the_context(world, labelled, tiny, batch_of):
    settings, frames = tiny(model={"existence": True, "slots": 1}), list(world(1)[:11])
    if not labelled:
        frames = [frame.replace(ids=None, groups=None) for frame in frames]
    later = [frame.replace(means=frame.means * 1.02, colors=frame.colors * 0.98) for frame in frames[7:]]
    honest, tampered = (batch_of([Trajectory(x)], settings, 6, 4) for x in (frames, frames[:7] + later))
    assert not honest.truth(1)[0].equal(tampered.truth(1)[0])
    for field in fields(honest.window()):
        ours, theirs = (getattr(batch.window(), field.name) for batch in (honest, tampered))
        assert_close(
            *((vars(ours), vars(theirs)) if field.name == "layout" else (ours, theirs)), atol=0, rtol=0
        )


def test_each_segment_gets_its_own_actions_and_start_time(tiny, batch_of):
    world = pushed_world()
    scene = Trajectory(world, 10 + 0.5 * torch.arange(len(world)), world.actions)
    interval = batch_of([scene], tiny(), 5, 4).interval(1, 3)
    assert_close(interval.actions[0], world.actions[6:9].float())
    assert interval.start.tolist() == [13]


def test_the_priors_are_eqs_44_to_46(tiny, awake, batch_of):
    """Group 0 is still, group 1 glides as one body, and group 2 swells."""
    random, groups = np.random.default_rng(0), np.arange(3).repeat(4)
    rest = random.normal(size=(12, 3))
    velocity = np.r_[np.zeros((4, 3)), np.full((4, 3), 0.1), 0.1 * (rest[8:] - rest[8:].mean(0))]
    shape = {"quats": np.ones((12, 4)), "scales": np.ones((12, 3)), "ids": np.arange(12), "groups": groups}
    scene = Trajectory(Gaussians(rest + time * velocity, **shape) for time in range(8))
    start = Departure.of(awake(tiny().model), batch_of([scene], tiny(), 4, 1))
    structure, moves = Structure.of(start.batch.window()), torch.tensor(random.normal(size=(12, 3))).float()
    after = replace(start.bank, means=start.bank.means + moves)
    increment = Increment(None, None, None, moves, None)
    found = structure.penalties(start.bank, after, increment, torch.ones(12, 1))

    before, after, moves = start.bank.means.numpy(), after.means.numpy(), moves.numpy()
    gaps = np.where((groups[:, None] == groups) & ~np.eye(12, dtype=bool), cdist(before, before), np.inf)
    nearest = gaps.argmin(1)
    stretches = np.linalg.norm(after - after[nearest], axis=1) - gaps.min(1)
    roughness = ((moves - moves[nearest]) ** 2).sum(1)
    assert found["rigid"].item() == pytest.approx(np.mean(stretches[:8] ** 2), rel=1e-4)
    assert found["static"].item() == pytest.approx(np.mean((moves[:4] ** 2).sum(1)), rel=1e-4)
    assert found["smooth"].item() == pytest.approx(
        np.average(roughness, weights=structure.alike.mass), rel=1e-4
    )


@BOTH
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_step_on_cuda_is_the_step_on_the_cpu(name, tiny, awake):
    worlds = {"table5": 1, "pushed": 1, "sparking": 1}
    data = {"worlds": worlds, "routes": [[2, 2]]}
    settings = tiny(name, steps=100, batch=8, model=EVERY_PART, loss=EVERY_TERM, data=data)
    scenes, results = generated_episodes(settings)[0], []
    for device in ("cpu", "cuda"):
        trainer = Trainer(awake(settings.model), scenes, settings, torch.device(device))
        losses = trainer.advance()
        results.append((losses, torch.cat([x.grad.flatten().cpu() for x in trainer.network.parameters()])))
    (losses, gradient), (cuda_losses, cuda_gradient) = results
    assert cuda_losses == pytest.approx(losses, rel=2e-3, abs=1e-6)
    assert (cuda_gradient - gradient).norm() < 1e-2 * gradient.norm()
