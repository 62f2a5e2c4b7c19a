"""What the viewports of one moment hold. Runs in the background."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gsjepa.progress import Progress
from gsviewer.inspection.choices import APPEARANCE, Look
from gsviewer.inspection.following import origins
from gsviewer.inspection.opening import Opened
from gsviewer.inspection.panes import Content, Legend, Moment, Needs
from gsviewer.inspection.views.paths import frames, mixing
from gsviewer.inspection.views.paths.display import Contender, Display
from gsviewer.inspection.views.paths.measures import DISAGREEMENT, EXISTENCE, MEASURES, column, padded, span

if TYPE_CHECKING:
    from gsjepa import Gaussians
    from gsjepa.forecast.comparison import Route

_MAGNIFICATION = "magnification"
_UNBORN = 0.02  # a reserved slot with less existence than this is nowhere yet


@dataclass(frozen=True, eq=False)
class Contents:
    """Its viewports share one scale and one magnification."""

    opened: Opened
    contenders: tuple[Contender, ...]
    look: Look
    display: Display
    selected: int | None  # group
    held: dict[str, float]  # the top of each scale that is held, filled in when it is first used

    def observed(self, it: Contender, frame: int, needs: Needs, progress: Progress) -> Content:
        """Up to the context frame both routes are the scene itself, with no error."""
        content = self.opened.follower.content(frame, it.comparison.at, needs, progress)
        rows = len(content.gaussians)
        return self._measured(content, it, lambda mode: np.full(rows, float(mode == EXISTENCE)))

    def forecast(self, it: Contender, route: "Route", needs: Needs, progress: Progress) -> Content:
        source, gaussians = it.comparison.source, getattr(it.step, route)
        if needs.labels:  # a user's model need not hand them on
            missing = [name for name in ("ids", "groups") if getattr(gaussians, name) is None]
            labels = {
                name: padded(getattr(source, name).cpu().numpy(), len(gaussians), -1) for name in missing
            }
            gaussians = gaussians.replace(**labels) if labels else gaussians
        if self.look.colour_by == EXISTENCE and gaussians.existence is not None:
            alive = padded(source.active.cpu().numpy(), len(gaussians), False)
            gaussians = gaussians.replace(existence=alive | (gaussians.existence.cpu().numpy() > _UNBORN))
        content = Content(gaussians, it.step.frame, self._past(it, route, needs.past, progress))
        content = self._measured(content, it, lambda mode: column(mode, it.step, route))
        if self.look.colour_by != DISAGREEMENT or len(it.routes) < 2:
            return content
        shown = list(filter(self.look.shows, it.step.group_labels.tolist()))
        theme = self.look.theme
        overlays, captions = frames.group_frames(
            it.step, shown, self.selected, self._factor, self._radius, theme
        )
        legend = frames.frames_legend(self._factor, 1 if self.selected in shown else len(shown), theme)
        return replace(content, overlays=overlays, captions=captions, legend=legend)

    def ghosts(self, it: Contender, over: "Route", name: str, needs: Needs, progress: Progress) -> Content:
        content, step, theme = self.forecast(it, over, needs, progress), it.step, self.look.theme
        under, count = getattr(step, name), len(it.comparison.source)
        legends = [mixing.ghost_legend((over, name), theme)]
        if name == "truth":
            rows = origins(step.truth_match.plan) if step.truth_match else np.zeros(len(under), np.int64)
        else:
            rows = np.arange(len(under)).clip(max=len(content.gaussians) - 1)
            means = under.means.clone()
            means[:count] += (self._factor - 1) * (under.means[:count] - step.direct.means[:count])
            under = under.replace(means=means)
            legends += [] if content.legend else [Legend(frames.factor_words(self._factor))]
        greys = mixing.greyed(under, theme) if self.look.colour_by == APPEARANCE else None
        develop = partial(mixing.ghosted, under, rows, greys, over == "direct", theme)
        colors = mixing.greyed(content.gaussians, theme)
        return replace(content, colors=colors, develop=develop, more_legends=tuple(legends))

    def difference(self, it: Contender, route: "Route", needs: Needs, progress: Progress) -> Content:
        assert it.step.truth is not None
        content = self.forecast(it, route, needs, progress)
        develop = partial(mixing.differenced, it.step.truth, self.look.theme)
        return replace(content, develop=develop, legend=mixing.DIFFERENCE_LEGEND, captions=())

    def _measured(self, content: Content, it: Contender, values: Any) -> Content:
        columns = {mode: partial(values, mode) for mode, measure in MEASURES.items() if measure.known(it)}
        if (mode := self.look.colour_by) not in columns:
            return replace(content, columns=columns)
        note = (
            MEASURES[mode].note + " (scale held)" * self.display.held if self._top else "it is 0 everywhere"
        )
        return replace(
            content, columns=columns, scale=Legend(MEASURES[mode].title, span=(0, self._top), note=note)
        )

    @cached_property
    def _top(self) -> float:
        mode = self.look.colour_by
        return self._kept(mode, lambda contenders: span(mode, contenders)[1])

    @cached_property
    def _factor(self) -> float:
        if self.display.magnify or self.look.colour_by != DISAGREEMENT:
            return self.display.magnify or 1
        return self._kept(
            _MAGNIFICATION, lambda each: frames.readable_factor((it.step for it in each), self._radius)
        )

    @property
    def _radius(self) -> float:
        return self.opened.home.distance * math.sin(self.opened.home.fov / 2)

    def _kept(self, name: str, measure: Any) -> float:
        """A held scale suits every cut of the route on which it was first used."""
        if not self.display.held:
            return measure(self.contenders)
        if not self.held.get(name):  # a scale that ends at 0 would hide whatever came later
            cuts = [replace(it, step=step) for it in self.contenders for step in it.comparison.steps]
            self.held[name] = measure(cuts)
        return self.held[name]

    def _past(self, it: Contender, route: "Route", count: int, progress: Progress) -> tuple[Moment, ...]:
        if not count:
            return ()
        comparison, rows = it.comparison, np.arange(len(getattr(it.step, route)))
        before: list[tuple[int, Gaussians]] = [(comparison.at, comparison.source)]
        before += [(cut.frame, getattr(cut, route)) for cut in comparison.steps if cut.frame < it.step.frame]
        observed = self.opened.follower.past(comparison.at, count - len(before), progress)
        return (
            *(Moment(moment.frame, padded(moment.means, len(rows), np.nan)) for moment in observed),
            *(
                Moment.of(frame, seen, np.where(rows < len(seen), rows, -1))
                for frame, seen in before[-count:]
            ),
        )
