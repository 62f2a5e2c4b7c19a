"""Matching for one scene, remembered. Any thread may ask."""

from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache

import gsjepa
from gsjepa.progress import Progress
from gsviewer.inspection.following import origins
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.views.correspondence.choices import Matcher
from gsviewer.inspection.views.correspondence.findings import Findings, Mask, Rows, Values, labels_of
from gsviewer.inspection.views.correspondence.states import Pair, lineage_of, recorded

if TYPE_CHECKING:
    from gsjepa import Match

_ROWS_KEPT = 2_500_000  # over both states of every match
_LEAST_ROWS = 5_000  # what a small match counts as


class Matches:
    def __init__(self, opened: Opened) -> None:
        self.opened = opened
        self._lock = Lock()
        # In a large scene the cache has room for one, and must not lose the match on show.
        self._in_use: WeakValueDictionary[Any, Match] = WeakValueDictionary()
        self._kept: LRUCache[Any, Match] = LRUCache(
            _ROWS_KEPT, lambda found: min(max(len(found.source) + len(found.target), _LEAST_ROWS), _ROWS_KEPT)
        )

    def match(self, pair: Pair, matcher: Matcher, progress: Progress, *, keep: bool = True) -> "Match":
        key = (pair[0].key, pair[1].key, matcher)
        with self._lock:
            if known := self._kept.get(key) or self._in_use.get(key):
                return known
        method: Any = matcher.method
        found = gsjepa.match(pair[0].load(), pair[1].load(), method, matcher.settings(), progress=progress)
        if keep:
            with self._lock:
                self._kept[key] = self._in_use[key] = found
        return found

    def step(
        self, frame: int, gap: int, matcher: Matcher, progress: Progress, *, keep: bool = True
    ) -> "Match":
        scene = self.opened.scene
        return self.match(
            (recorded(scene, frame), recorded(scene, frame + gap)), matcher, progress, keep=keep
        )

    def findings(self, pair: Pair, matcher: Matcher, progress: Progress) -> Findings:
        found = self.match(pair, matcher, progress)
        progress("Reading the plan", 0, 0)
        return Findings.of(pair, found, lineage_of(pair, self.opened.scene, found.source, found.target))

    def grouped(self, findings: Findings, reference: int, progress: Progress) -> Findings:
        """With the motion groups that the other views give the frames, where the states have none."""
        groups = findings.groups.copy()
        for side, state in enumerate(findings.pair):
            if state.frame is not None and findings.state(side).groups is None:
                labelled = self.opened.follower.labelled(state.frame, reference, progress)
                groups[findings.span(side)] = labels_of((labelled,), "groups")
        # A row that tracking has lost, or a file's, takes the group at the other end of its edge.
        plan = findings.match.plan
        for side, partners in enumerate((origins(plan.T), origins(plan))):
            own, other = groups[findings.span(side)], np.append(groups[findings.span(1 - side)], -1)
            own[own < 0] = other[partners[own < 0]]
            _fill_from_neighbours(
                own, findings.means[findings.span(side)], findings.active[findings.span(side)]
            )
        return replace(findings, groups=groups).digested()


def _fill_from_neighbours(groups: Rows, means: Values, active: Mask) -> None:
    """The dead and the newborn have no edge, so they join the nearest row that has a group."""
    from scipy.spatial import KDTree

    known, unknown = active & (groups >= 0), active & (groups < 0)
    if known.any() and unknown.any():
        groups[unknown] = groups[known][KDTree(means[known], balanced_tree=False).query(means[unknown])[1]]
