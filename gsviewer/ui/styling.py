"""A theme as Qt's palette and style sheet, and small widgets in that style."""

from html import escape
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QLabel, QWidget
from shiboken6 import isValid

from gsviewer.inspection.palette import DARK, LIGHT, THEMES, Theme

APPLICATION = "gsviewer"

_BATCH = 80  # widgets
_BETWEEN = 30  # ms

_RULES = {
    "QMenuBar, QToolBar, QStatusBar": "background: {window}; color: {text}; border: none",
    "QMenuBar::item:selected, QMenu::item:selected": "background: {line}",
    "QMenu, QToolTip": "background: {field}; color: {text}; border: 1px solid {line}; padding: 4px",
    "QMenu::item:disabled": "color: {faint}",
    "QToolBar": "spacing: 6px; padding: 4px 8px; border-bottom: 1px solid {line}",
    "QStatusBar, #transport": "border-top: 1px solid {line}",
    "QStatusBar::item": "border: none",
    "QSplitter::handle": "background: {line}",
    "QDialog, QDialog QScrollArea > QWidget > QWidget": "background: {window}",
    "QListWidget, QPlainTextEdit": "background: {field}; color: {text}; border: 1px solid {line}",
    "QListWidget::item": "padding: 3px",
    "QLabel, QCheckBox": "color: {text}",
    "QCheckBox::indicator:unchecked": "background: {field}; border: 1px solid {faint}; border-radius: 2px",
    'QLabel[role="heading"]': "font-weight: 600",
    'QLabel[role="title"]': "font-weight: 600; font-size: 22pt",
    'QLabel[role="faint"]': "color: {faint}",
    "QToolButton, QPushButton": (
        "background: {field}; color: {text}; border: 1px solid {line}; border-radius: 4px; padding: 3px 9px"
    ),
    "QFileDialog QToolButton": "padding: 2px",
    "QFileDialog QToolButton:enabled": "background: #cdd1d8",  # Qt's own arrows are black
    "QToolButton:hover, QPushButton:hover, QToolButton:focus, QPushButton:focus": "border-color: {accent}",
    "QToolButton:disabled, QPushButton:disabled": "color: {faint}; background: {window}",
    "QToolButton:checked": "background: {accent}; color: {canvas}; border-color: {accent}",
    "QTableView": (
        "background: {window}; color: {text}; border: none; outline: none;"
        "selection-background-color: {line}; selection-color: {text}"
    ),
    "QTableView:focus": "selection-background-color: {accent}; selection-color: {canvas}",
    "QHeaderView": "background: {window}",
    "QHeaderView::section": (
        "background: {window}; color: {faint}; padding: 2px 4px; "
        "border: none; border-bottom: 1px solid {line}"
    ),
    "QHeaderView::up-arrow, QHeaderView::down-arrow": (
        "subcontrol-position: top center; top: -3px; width: 10px; height: 10px"
    ),
    "QProgressBar": "background: {line}; border: none; border-radius: 2px; max-height: 5px",
    "QProgressBar::chunk": "background: {accent}; border-radius: 2px",
    "#notice": "background: {field}; border-left: 3px solid {accent}",
    '#notice[problem="true"]': "border-left-color: {warning}",
    "#plots QTabBar::tab": (
        "color: {faint}; background: transparent; padding: 4px 9px; border-bottom: 2px solid transparent"
    ),
    "#plots QTabBar::tab:hover": "color: {text}",
    '#plots QTabBar[unfolded="true"]::tab:selected, #plots QTabBar::tab:selected:focus': (
        "color: {text}; border-bottom-color: {accent}"
    ),
    "#fold": "color: {accent}; background: transparent; border-color: transparent",
    "#fold:focus": "border-color: {accent}",
}

# Both themes at once: replacing a style sheet measures and lays out every widget again.
_SHEET = "\n".join(
    f'[theme="{theme.name}"] {selector} {{ {rule.format(**vars(theme))} }}'
    for theme in THEMES.values()
    for selectors, rule in _RULES.items()
    for selector in selectors.split(", ")
)


def icon() -> QIcon:
    return QIcon(str(Path(__file__).parents[1] / "desktop" / "gsviewer.svg"))


def system_theme() -> Theme:
    return LIGHT if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light else DARK


def apply_theme(window: QWidget, theme: Theme) -> None:
    """What cannot be seen, which is most of the widgets, follows a moment later."""
    if QApplication.applicationName() == APPLICATION:  # somebody else's is not ours to restyle
        QApplication.setPalette(_palette(theme))
    window.setProperty("theme", theme.name)
    if not window.styleSheet():
        window.setStyleSheet(_SHEET)
        spread_palette(window, window)
        return
    widgets = [window, *window.findChildren(QWidget)]
    _restyle([it for it in widgets if it.isVisible()], window)
    _restyle_soon([it for it in widgets if not it.isVisible()], window)


def spread_palette(parent: QWidget, window: QWidget) -> None:
    """For new widgets: a style sheet keeps the window's palette from reaching them by itself."""
    _restyle([parent, *parent.findChildren(QWidget)], window)


def _restyle_soon(widgets: list[QWidget], window: QWidget) -> None:
    def restyle_some() -> None:
        _restyle(list(filter(isValid, widgets[:_BATCH])), window)
        _restyle_soon(widgets[_BATCH:], window)

    if widgets:
        QTimer.singleShot(_BETWEEN, window, restyle_some)


def _restyle(widgets: list[QWidget], window: QWidget) -> None:
    palette = _palette(THEMES[window.property("theme")])
    polished = [it for it in widgets if it.testAttribute(Qt.WidgetAttribute.WA_WState_Polished)]
    for widget in polished:  # this puts back the palette that it had before the sheet's colours
        widget.style().unpolish(widget)
    for widget in widgets:
        widget.setPalette(palette)
    for widget in polished:
        widget.style().polish(widget)


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.field), QColor(theme.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), theme.text),
        ((role.Base, role.AlternateBase), theme.field),
        ((role.Highlight, role.Accent, role.Link), theme.accent),
        ((role.HighlightedText,), theme.canvas),
        ((role.PlaceholderText,), theme.faint),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    return palette


def tooltip(text: str) -> str:
    """Rich text, which Qt wraps, holding `text` as it is."""
    return f"<p>{escape(text)}</p>" if text else ""


def label(text: str = "", role: str = "", meaning: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup. `role` is "title", "heading" or "faint"."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setToolTip(tooltip(meaning))
    made.setProperty("role", role)
    return made
