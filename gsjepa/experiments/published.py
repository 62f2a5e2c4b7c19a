"""Tables 2, 3, 7 and 8: what each cell measures, and the paper's figure for it (a mean over three seeds)."""

from collections.abc import Sequence
from dataclasses import dataclass

from gsjepa.experiments.ablations import COMPOSITION, GEOMETRY, Variant
from gsjepa.forecast.routes import PRIMARY_ROUTES, Partition


@dataclass(frozen=True)
class Column:
    heading: str
    metric: str
    routes: Sequence[Partition]  # that it is the mean over
    paper: Sequence[float | None]  # for each variant


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]


@dataclass(frozen=True)
class Experiment:
    variants: Sequence[Variant]
    tables: Sequence[Table]
    baselines: Sequence[Column]  # each the same for every variant, with one figure in the paper

    @property
    def routes(self) -> list[Partition]:
        columns = [*self.baselines, *(column for table in self.tables for column in table.columns)]
        return sorted({route for column in columns for route in column.routes})


def _primary(*horizons: int) -> list[Partition]:
    return [PRIMARY_ROUTES[horizon] for horizon in horizons]


_SUPERVISED, _COMPOSED, _LONGEST = _primary(1, 2, 4, 8), _primary(2, 4, 8), _primary(8)
_SEEN_SEGMENTS = [(2, 1, 1), (1, 2, 1), (4, 2, 2), (2, 4, 2), (2, 2, 2, 2)]
_UNSEEN_SEGMENTS = [(1, 3), (3, 1), (3, 5), (5, 3)]

MOTION_ERROR = Column("E_T target", "se3_error", _LONGEST, [0.26124, 0.25554, 0.25582])
IDENTITY_ERROR = Column("Identity E_T target", "identity_se3_error", _LONGEST, [0.34170])

_TABLE_2 = [
    Column("Direct FDE", "direct_fde", _SUPERVISED, [0.03013, 0.03195, 0.02905, 0.03206]),
    Column("Rollout FDE", "rollout_fde", _SUPERVISED, [0.03061, 0.03228, 0.02940, 0.03236]),
    Column("Rollout gap", "rollout_gap", _SUPERVISED, [0.00048, 0.00033, 0.00035, 0.00029]),
    Column("CompErr", "comp_err", _COMPOSED, [0.00244, 0.00065, 0.00096, 0.00058]),
    Column("GeoCompErr", "geo_comp_err", _COMPOSED, [0.00739, 0.00649, 0.00667, 0.00653]),
    Column("Unseen FDE", "rollout_fde", _primary(3, 6), [0.03621, 0.03838, 0.03466, 0.03837]),
    Column("Direct FDE at 8", "direct_fde", _LONGEST, [None, None, 0.05687, None]),
]
_TABLE_7 = [
    Column("Seen: CompErr", "comp_err", _SEEN_SEGMENTS, [0.01134, 0.00286, 0.00454, 0.00260]),
    Column("Seen: GeoCompErr", "geo_comp_err", _SEEN_SEGMENTS, [0.01428, 0.01105, 0.01204, 0.01096]),
    Column("Unseen: CompErr", "comp_err", _UNSEEN_SEGMENTS, [0.00235, 0.00064, 0.00096, 0.00057]),
    Column("Unseen: GeoCompErr", "geo_comp_err", _UNSEEN_SEGMENTS, [0.00901, 0.00778, 0.00803, 0.00782]),
]
_TABLE_3 = [
    Column("Direct FDE", "direct_fde", _LONGEST, [0.06614, 0.06675, 0.06728]),
    Column("Covariance error", "covariance_error", _LONGEST, [0.19897, 0.19758, 0.19758]),
    MOTION_ERROR,
    Column("E_T dc", "se3_disagreement", _LONGEST, [0.00724, 0.00202, 0.00235]),
    Column("D_match", "d_match", _LONGEST, [0.00192, 0.00138, 0.00130]),
]
_TABLE_8 = [
    Column("E_T dc at 2", "se3_disagreement", _primary(2), [0.001685, 0.000466, 0.000528]),
    Column("E_T dc at 4", "se3_disagreement", _primary(4), [0.004297, 0.001018, 0.001102]),
    Column("E_T dc at 8", "se3_disagreement", _primary(8), [0.007238, 0.002015, 0.002345]),
    Column("D_match at 2", "d_match", _primary(2), [0.000429, 0.000360, 0.000350]),
    Column("D_match at 4", "d_match", _primary(4), [0.001048, 0.000664, 0.000626]),
    Column("D_match at 8", "d_match", _primary(8), [0.001923, 0.001378, 0.001298]),
]
_STEADY_AT_8 = Column("Constant velocity FDE at 8", "constant_velocity", _LONGEST, [0.07120])

EXPERIMENTS = {
    "composition": Experiment(
        COMPOSITION,
        [
            Table("Table 2: temporal composition", _TABLE_2),
            Table("Table 7: routes not used in training, of seen and of unseen segment lengths", _TABLE_7),
        ],
        [
            Column("Static FDE", "static", _SUPERVISED, [0.14802]),
            Column("Constant velocity FDE", "constant_velocity", _SUPERVISED, [0.02484]),
            _STEADY_AT_8,
        ],
    ),
    "geometry": Experiment(
        GEOMETRY,
        [
            Table("Table 3: geometry composition at horizon 8", _TABLE_3),
            Table("Table 8: direct against composed geometry, by horizon", _TABLE_8),
        ],
        [
            Column("Static FDE at 8", "static", _LONGEST, [0.32158]),
            _STEADY_AT_8,
            IDENTITY_ERROR,
        ],
    ),
}
