"""The viewports, side by side through one camera: paints the stage's pictures, and takes the mouse."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolTip, QWidget

from gsviewer.inspection.annotations import annotate, draw_captions, draw_gizmo, gizmo_axis_at
from gsviewer.inspection.inspector import Inspector
from gsviewer.inspection.panes import Pane
from gsviewer.ui.pen import QtPen
from gsviewer.ui.styling import tooltip

_REST = 140  # ms of stillness before a draft is sharpened
_ZOOM_A_NOTCH = 1.18
_DEGREES_A_PIXEL = 0.4
_WELCOME = Pane("", message="Drop a scene here, or choose File > Open.\nFile > Open Demo shows an example.")


class Canvas(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Viewports")
        self._inspector = inspector
        self._pressed: QPointF | None = None  # until the press turns out to be a drag
        self._previous: QPointF | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(lambda: inspector.session.moving.set(False))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)
        session = inspector.session
        for signal in (inspector.stage.exposure.changed, session.look.changed, session.opening.changed):
            signal.connect(self._repaint)

    @property
    def panes(self) -> tuple[Pane, ...]:
        if exposure := self._inspector.stage.exposure.value:
            return tuple(drawing.pane for drawing in exposure.scenery.drawings)
        session = self._inspector.session
        if session.opening.value or session.opened.value:
            return (Pane("", message=session.opening.value or "Drawing…"),)
        return (_WELCOME,)

    def pane_rect(self, index: int) -> QRectF:
        """On whole device pixels, so that a picture is copied and not resampled."""
        density = self.devicePixelRatioF()
        width = -(-round(self.width() * density) // len(self.panes))
        return QRectF(index * width / density, 0, width / density, self.height())

    def _locate(self, point: QPointF) -> tuple[int, float, float]:
        """The pane under `point`, and the place in it from 0 to 1, which holds at any pixel density."""
        across = point.x() / self.pane_rect(0).width()
        index = min(max(int(across), 0), len(self.panes) - 1)
        return index, across - index, point.y() / self.height()

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        exposure = self._inspector.stage.exposure.value
        theme = self._inspector.session.look.value.theme
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.canvas))
            for index, picture in enumerate(exposure.pictures if exposure else ()):
                if picture:
                    height, width, _ = picture.rgb.shape
                    image = QImage(picture.rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888)
                    painter.drawImage(self.pane_rect(index), image)
            pen, size = QtPen(painter), (self.width(), self.height())
            if exposure:
                draw_captions(
                    pen, size, theme, [it.content for it in exposure.scenery.drawings], exposure.camera
                )
            annotate(pen, size, theme, self.panes, exposure.scenery.legends if exposure else ())
            if exposure:
                draw_gizmo(pen, self.height(), exposure.camera, theme)

    def _axis_at(self, point: QPointF) -> str | None:
        exposure = self._inspector.stage.exposure.value
        return gizmo_axis_at(point.x(), point.y(), self.height(), exposure.camera) if exposure else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._tell_size()

    def _tell_size(self) -> None:
        density = self.devicePixelRatioF()
        self._inspector.stage.resize(round(self.width() * density), round(self.height() * density), density)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._tell_size()
        elif isinstance(event, QHelpEvent):
            point = QPointF(event.pos())
            text = self.panes[self._locate(point)[0]].meaning if point.y() < 40 else ""
            if axis := self._axis_at(point):
                text = f"Click to look from {axis}."
            QToolTip.showText(event.globalPos(), tooltip(text), self, QRect())
            return True
        elif isinstance(event, QNativeGestureEvent) and event.gestureType().name == "ZoomNativeGesture":
            self._zoom(1 + event.value(), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._previous = event.position()
        self._inspector.navigation.grab(self._inspector.stage.point_at(*self._locate(event.position())))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._previous is None:
            return
        if self._pressed is not None:
            if (event.position() - self._pressed).manhattanLength() < QApplication.startDragDistance() / 2:
                return
            self._pressed = None
        shift = event.position() - self._previous
        self._previous = event.position()
        navigation = self._inspector.navigation
        self._move()
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            navigation.turn(shift.x() * _DEGREES_A_PIXEL, shift.y() * _DEGREES_A_PIXEL)
        else:
            navigation.pan(shift.x() * self.devicePixelRatioF(), shift.y() * self.devicePixelRatioF())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and event.button() == Qt.MouseButton.LeftButton:
            if axis := self._axis_at(self._pressed):
                self._inspector.navigation.look_from_axis(axis)
            else:
                self._inspector.stage.pick(*self._locate(self._pressed))
        self._pressed = self._previous = None
        self._inspector.session.moving.set(False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self._inspector.stage.point_at(*self._locate(event.position()))
        if point is not None:
            self._inspector.navigation.centre_on(point)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(_ZOOM_A_NOTCH ** (event.angleDelta().y() / 120), event.position())

    def _zoom(self, factor: float, point: QPointF) -> None:
        self._move()
        self._inspector.navigation.zoom(factor, self._locate(point))

    def _move(self) -> None:
        self._inspector.session.moving.set(True)
        self._rest.start()
