import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from gsviewer.inspection.exposure import FULL, expose
from gsviewer.inspection.scenery import prepare


@pytest.mark.parametrize("seed", [0, 1])
def test_random_use_raises_nothing_and_leaves_no_stale_picture(
    opened, bodies, folder, qtbot, settle, caplog, seed
):
    chance = random.Random(seed)
    window = opened(bodies())
    inspector, session = window.inspector, window.inspector.session
    scenes = [folder, bodies(3), bodies(labelled=False), bodies()[0], bodies()[0][:0], folder / "missing.ply"]

    def somewhere(widget):
        return QPoint(chance.randrange(widget.width()), chance.randrange(widget.height()))

    def drag(widget):
        button = chance.choice([Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton])
        qtbot.mousePress(widget, button, pos=somewhere(widget))
        qtbot.mouseMove(widget, end := somewhere(widget))
        qtbot.mouseRelease(widget, button, pos=end)

    actions = [
        lambda: qtbot.keyClick(window.canvas, chance.choice("aefhirtu135+- ")),
        lambda: qtbot.keyClick(window.canvas, Qt.Key[chance.choice(["Key_Left", "Key_End", "Key_Escape"])]),
        lambda: qtbot.mouseClick(window.canvas, Qt.MouseButton.LeftButton, pos=window.canvas.rect().center()),
        lambda: drag(chance.choice([window.canvas, window.transport.timeline])),
        lambda: inspector.open(chance.choice(scenes)),
        lambda: inspector.choose_view(chance.choice(list(inspector.views))),
        lambda: session.look.update(colour_by=chance.choice(["appearance", "group", "id", "speed", "heat"])),
        lambda: session.forecasting.choose_route(chance.choice(["1", "2+2", "9+9", "0"])),
        lambda: session.forecasting.choose_model(chance.choice(["static", "constant-acceleration", "none"])),
        lambda: session.forecasting.request.update(at=chance.randrange(session.length)),
    ]
    for _ in range(8):
        for _ in range(25):
            chance.choice(actions)()
            qtbot.wait(chance.choice([0, 1, 5]))
        inspector.playback.playing.set(False)
        shown = settle(window)
        scenery = prepare(
            inspector.view.value.panes(), session.look.value, session.selection.value, lambda *_: None
        )
        fresh = expose(scenery, session.orbit.value.camera(*inspector.stage.pane_size), 1, FULL, wait=False)
        for old, new in zip(shown.pictures, fresh.pictures, strict=True):
            assert old is new is None or np.abs(old.rgb.astype(int) - new.rgb).mean() < 0.01
    assert not caplog.records
