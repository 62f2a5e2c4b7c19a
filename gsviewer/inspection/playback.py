"""Moving through the stops of the current view. The caller owns the clock."""

from bisect import bisect_left, bisect_right

from gsviewer.inspection.observable import Observable
from gsviewer.inspection.views.view import View


class Playback:
    def __init__(self, view: Observable[View], frame: Observable[int]) -> None:
        self.playing = Observable(False)
        self.rate = Observable(view.value.rate)  # stops a second
        self._view = view
        self._frame = frame
        self._rates: dict[str, int] = {}
        view.changed.connect(self._follow_view)

    @property
    def can_play(self) -> bool:
        return len(self._view.value.loop()) > 1

    def toggle(self) -> None:
        self.playing.set(self.can_play and not self.playing.value)

    def set_rate(self, rate: int) -> None:
        self._rates[self._view.value.name] = rate
        self.rate.set(rate)

    def advance(self) -> None:
        """The next stop of the loop, and its first after its last."""
        if (loop := self._view.value.loop()) and not self._view.value.catching_up():
            self._frame.set(loop[bisect_right(loop, self._frame.value) % len(loop)])

    def coming(self, count: int) -> list[int]:
        """The stops that playing reaches next."""
        loop = self._view.value.loop()
        following = bisect_right(loop, self._frame.value)
        return [loop[(following + ahead) % len(loop)] for ahead in range(min(count, len(loop)))]

    def step(self, count: int) -> None:
        """Pauses, and moves by `count` stops, as far as there are any."""
        self.playing.set(False)
        if stops := self._view.value.stops():
            index = bisect_left(stops, self._frame.value) + count
            self._frame.set(stops[min(max(index, 0), len(stops) - 1)])

    def seek(self, frame: float) -> None:
        """Moves to the stop nearest to `frame`."""
        if stops := self._view.value.stops():
            index = bisect_left(stops, frame)
            self._frame.set(min(stops[max(index - 1, 0) : index + 1], key=lambda stop: abs(stop - frame)))

    def _follow_view(self) -> None:
        view = self._view.value
        self.rate.set(self._rates.get(view.name, view.rate))
