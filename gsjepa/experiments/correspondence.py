"""Experiment 3: the correspondence stress test (Tables 4, 10 and 11)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from gsjepa.matching import match, score, true_lineage
from gsjepa.matching.arrays import Floats
from gsjepa.matching.settings import Method
from gsjepa.progress import Progress, silent
from gsjepa.worlds.stress import CONDITIONS, Condition, stress_pair

SEVERITIES = (0.10, 0.25, 0.40)
DROPOUTS = (0.0, 0.10, 0.25, 0.50)
MATCHERS: dict[str, tuple[Method, str]] = {
    "Index": ("index", "paper"),
    "OT only": ("ot", "paper"),
    "Hybrid": ("hybrid", "paper"),
    "OT only, our default": ("ot", "default"),
    "Hybrid, our default": ("hybrid", "default"),
}
CHOICES = (
    "Four groups lie about the corners of a tetrahedron at +-0.5, spread by 0.25; scales are 0.04 to 0.1.",
    "A split draws two children from its parent, 1.6 times smaller. A merge has two neighbours' moments.",
    "Severity counts the rows that split, merge, die or are born. At most the 6 reserved slots are born.",
    "A mixed trial has a quarter of that count, rounded up, of each event.",
    "A slot lies where its row will appear, and that row keeps its id. That edge is true lineage.",
    "Table 4 averages the three severities, and its discrepancy all six conditions.",
    "Event F1 is the mean of birth and death F1, as in the paper.",
)
_METRICS = ("lineage", "event F1", "geometry")
_RESAMPLES = 2000

Case = tuple[Condition, float, float]  # condition, severity, dropout


@dataclass(frozen=True)
class Figure:
    table: str
    measure: str
    matcher: str
    mean: float
    deviation: float  # between repetitions
    interval: tuple[float, float]  # 95%, resampling trials
    paper: float | None


@dataclass(frozen=True)
class _Measure:
    table: str
    name: str
    metric: str
    cases: Sequence[Case]
    paper: tuple[float | None, float, float]  # for the first three matchers


def _cases(
    conditions: Sequence[Condition], severities: Sequence[float] = SEVERITIES, dropout: float = 0
) -> list[Case]:
    return list(product(conditions, severities, [dropout]))


def _measures() -> list[_Measure]:
    measures = [
        _Measure(
            "Table 4", "permutation lineage", "lineage", _cases(["permutation"]), (0.04056, 0.99789, 1.0)
        ),
        _Measure(
            "Table 4", "split/merge lineage", "lineage", _cases(["split", "merge"]), (0.15563, 0.981, 0.98715)
        ),
        _Measure("Table 4", "birth/death F1", "event F1", _cases(["birth", "death"]), (0.61134, 1.0, 1.0)),
        _Measure(
            "Table 4", "geometry discrepancy", "geometry", _cases(CONDITIONS), (0.74311, 0.0501, 0.04906)
        ),
    ]
    table_10 = {
        "lineage": ((0.95694, 0.96735), (0.95148, 0.95988), (0.91962, 0.92605)),
        "geometry": ((0.05693, 0.05541), (0.06502, 0.06349), (0.07718, 0.07603)),
    }
    table_11 = {
        "lineage": [(0.95148, hybrid) for hybrid in (0.95988, 0.95916, 0.95838, 0.95649)],
        "geometry": [(0.06502, hybrid) for hybrid in (0.06349, 0.06361, 0.06376, 0.06409)],
    }
    for metric, published in table_10.items():
        for severity, paper in zip(SEVERITIES, published, strict=True):
            cases = _cases(["mixed"], [severity])
            measures.append(
                _Measure("Table 10", f"{metric} at severity {severity}", metric, cases, (None, *paper))
            )
    measures.append(
        _Measure("Table 10", "mixed event F1", "event F1", _cases(["mixed"]), (None, 0.8984, 0.8884))
    )
    for metric, listed in table_11.items():
        for dropout, paper in zip(DROPOUTS, listed, strict=True):
            name, cases = f"{metric} with {dropout:.0%} of ids hidden", _cases(["mixed"], [0.25], dropout)
            measures.append(_Measure("Table 11", name, metric, cases, (None, *paper)))
    return measures


def reproduce_correspondence(
    repetitions: int = 3, trials: int = 50, seed: int = 0, progress: Progress = silent
) -> list[Figure]:
    measures = _measures()
    cases = list(dict.fromkeys(case for measure in measures for case in measure.cases))
    clusters = repetitions * trials
    results = np.empty((clusters, len(cases), len(MATCHERS), len(_METRICS)))
    for cluster in range(clusters):
        progress("Running the stress test", cluster, clusters)
        results[cluster] = [_trial(case, seed * clusters + cluster) for case in cases]

    resamples = np.random.default_rng(seed).integers(clusters, size=(_RESAMPLES, clusters))
    figures = []
    for measure, (place, matcher) in product(measures, enumerate(MATCHERS)):
        paper = (*measure.paper, None, None)[place]
        if matcher == "Index" and paper is None:
            continue
        chosen = [cases.index(case) for case in measure.cases]
        values = results[:, chosen, place, _METRICS.index(measure.metric)].mean(1)
        low, high = np.quantile(values[resamples].mean(1), [0.025, 0.975]).tolist()
        deviation = float(values.reshape(repetitions, trials).mean(1).std(ddof=repetitions > 1))
        figures.append(
            Figure(measure.table, measure.name, matcher, float(values.mean()), deviation, (low, high), paper)
        )
    return figures


def _trial(case: Case, seed: int) -> Floats:
    """(matchers, metrics). One seed gives the same geometry at every dropout."""
    condition, severity, dropout = case
    pair_seed = (seed * len(CONDITIONS) + CONDITIONS.index(condition)) * len(SEVERITIES) + SEVERITIES.index(
        severity
    )
    a, b = stress_pair(condition, severity, dropout, pair_seed)
    lineage = true_lineage(a, b)
    assert lineage is not None
    rows = []
    for method, preset in MATCHERS.values():
        scores = score(match(a, b, method, preset), lineage)
        events = [f1 for f1 in (scores.f1["birth"], scores.f1["death"]) if not np.isnan(f1)]
        rows.append([scores.lineage_mass, np.mean(events) if events else np.nan, scores.discrepancy])
    return np.array(rows)
