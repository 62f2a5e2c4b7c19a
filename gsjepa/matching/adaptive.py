"""The default matcher: compensate for motion, measure the noise, recognise events, and transport the rest."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import expit

from gsjepa.matching.arrays import Floats, Mask, Rows, best_of_each
from gsjepa.matching.candidates import Graph, Scorer, find_candidates, first_scorer, loose_rows
from gsjepa.matching.clones import beyond_chance
from gsjepa.matching.clouds import clouds_of
from gsjepa.matching.crowds import search_crowds
from gsjepa.matching.evidence import informative_blocks
from gsjepa.matching.group_plan import GroupCosts, labels_of
from gsjepa.matching.kdtree import nearest
from gsjepa.matching.merges import Merges
from gsjepa.matching.motion import find_motion
from gsjepa.matching.proposals import Prices, choose
from gsjepa.matching.residual import Residual
from gsjepa.matching.settings import Settings
from gsjepa.matching.sinkhorn import transport
from gsjepa.matching.slots import fill_slots
from gsjepa.matching.splits import Splits
from gsjepa.matching.twins import originals, uncrossed
from gsjepa.progress import Progress
from gsjepa.scene import Gaussians

_LEARNING_ROUNDS = 3
_MOST_DOUBT = 7.0  # how far the dustbin cost falls between states that seem unrelated


def match_adaptively(
    a: Gaussians, b: Gaussians, fixed: Rows, settings: Settings, progress: Progress
) -> Residual:
    """The plan among the rows that are not `fixed` (N,) to a target. Both states must have active rows."""
    progress("Indexing", 0, 1)
    source, target, units = clouds_of(a, b)
    place_in_target = np.full(len(b) + 1, -1)
    place_in_target[target.rows] = np.arange(len(target.rows))
    known = place_in_target[fixed[source.rows]]
    free_source, free_target = known < 0, np.ones(len(target.rows), bool)
    free_target[place_in_target[fixed][place_in_target[fixed] >= 0]] = False

    informative = informative_blocks(source, target)
    weights = settings.weights.vector()
    used = informative & (weights[[1, 1, 2, 3, 1, 4]] > 0)
    motion = find_motion(source, target, known, labels_of(a)[1][source.rows], used, progress)
    # The less of the motion was found, the likelier a row is to have no partner at all.
    found = (motion.explained + 1) / (min(len(source.rows), len(target.rows)) + 2)
    dustbin = settings.dustbin_cost + max(1.5 * np.log(min(3 * found, 1)), -_MOST_DOUBT)

    progress("Scoring candidates", 0, 1)
    groups = GroupCosts(a, b, source.rows, target.rows)
    scorer = first_scorer(source, target, motion, groups, weights, informative)
    scorer, graph = find_candidates(
        scorer, motion, (free_source, free_target), 2 * dustbin + 4 * settings.entropy
    )
    graph = search_crowds(scorer, graph, (free_source, free_target), 2 * dustbin)

    progress("Finding splits and merges", 0, _LEARNING_ROUNDS)
    events, certainty = _recognise(scorer, graph, free_source, free_target, dustbin, progress)
    free_source[scorer.placed.rows[events.placements]], free_target[events.targets] = False, False
    graph = graph[free_source[scorer.placed.rows[graph.placements]] & free_target[graph.targets]]
    graph = uncrossed(scorer, motion, _contenders(scorer, graph, 4 + 10 * settings.entropy))

    progress("Transporting", 0, 1)
    sources = scorer.placed.rows[graph.placements]
    mass = transport(
        sources,
        graph.targets,
        graph.costs,
        dustbin,
        settings.entropy,
        settings.iterations,
        settings.tolerance,
    )
    edges = Graph.join(graph, events)
    residual = Residual(
        source.rows[scorer.placed.rows[edges.placements]],
        target.rows[edges.targets],
        np.concatenate([mass, np.ones(len(certainty))]),
        edges.terms,
        np.concatenate([np.ones(len(mass)), certainty]),
    )
    newborn = np.where(free_target, 1 - np.bincount(graph.targets, mass, len(free_target)), 0)
    return residual + fill_slots(a, b, fixed, newborn, scorer, motion, units, settings)


def _prices(scorer: Scorer, anchors: Graph, dustbin: float) -> Prices:
    source, target = np.zeros(len(scorer.a.rows)), np.zeros(len(scorer.b.rows))
    rows, partners = scorer.placed.rows[anchors.placements], np.full(len(source), -1)
    source[rows] = target[anchors.targets] = 2 * dustbin - anchors.costs
    placements = np.full(len(target), -1)
    partners[rows], placements[anchors.targets] = anchors.targets, anchors.placements
    return Prices(source, target, partners, placements, dustbin)


def _recognise(
    scorer: Scorer, graph: Graph, free_source: Mask, free_target: Mask, dustbin: float, progress: Progress
) -> tuple[Graph, Floats]:
    """The edges of splits and merges, and how certain each is."""
    rows = scorer.placed.rows
    anchors = scorer.anchors(graph, 2 * dustbin, rounds=3)
    prices = _prices(scorer, anchors, dustbin)
    sources, targets = loose_rows(scorer, anchors, free_source, free_target)
    # A spare row may be the twin of an anchored one: a clone, or a merge that looks like one of its parents.
    spare_targets, spare_sources = free_target & (prices.target == 0), free_source & (prices.source == 0)
    twins = np.zeros(len(targets), bool)
    twins[scorer.b.neighbours[spare_targets, :1]] = True
    twins[originals(scorer, np.flatnonzero(spare_targets))] = True
    twins[nearest(scorer.b.tree, scorer.placed.points[spare_sources[rows]], 1)[0]] = True
    twinned = anchors[twins[anchors.targets]]
    sources[rows[twinned.placements]], targets[twinned.targets] = True, True
    pool = np.flatnonzero(sources[rows] & (scorer.doubt < 3.5)), np.flatnonzero(targets)
    if dustbin <= 0 or not all(map(len, pool)):
        return graph[np.zeros(0, np.int64)], np.zeros(0)

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(lambda: Splits.among(scorer, *pool).plausible())
        merges = Merges.among(scorer, *pool).with_best_rule(prices)
        splits = job.result()
    priors = [dustbin, dustbin]
    for done in range(_LEARNING_ROUNDS):
        progress("Finding splits and merges", done, _LEARNING_ROUNDS)
        chosen = choose([splits.propose(prices, priors[0]), merges.propose(prices, priors[1])], rows, prices)
        if done == _LEARNING_ROUNDS - 1:
            break
        sure = [kind.only(kind.gains > 2) for kind in chosen]
        splits, merges = splits.learned(sure[0]), merges.learned(sure[1])
        # A kind of event that is rare here needs more evidence.
        priors = [max(dustbin, np.log((free_source.sum() + 50) / (len(kind.gains) + 1))) for kind in sure]
    for kind in chosen:
        spare_targets[kind.edges.targets] = False
    chosen[0] = chosen[0].only(beyond_chance(splits, chosen[0], prices, int(spare_targets.sum())))
    certainty = np.concatenate([expit(kind.gains / 2)[kind.owners] for kind in chosen])
    return Graph.join(*(kind.edges for kind in chosen)), certainty


def _contenders(scorer: Scorer, graph: Graph, margin: float) -> Graph:
    """One edge for a pair of rows, and none that both its rows have far better than."""
    sources, costs = scorer.placed.rows[graph.placements], graph.costs
    best = [
        costs[best_of_each(own, costs, len(cloud.rows))[own]]
        for own, cloud in ((sources, scorer.a), (graph.targets, scorer.b))
    ]
    kept = np.flatnonzero(costs < np.maximum(*best) + margin)
    pairs, owners = np.unique(sources[kept] * len(scorer.b.rows) + graph.targets[kept], return_inverse=True)
    return graph[kept[best_of_each(owners, costs[kept], len(pairs))]]
