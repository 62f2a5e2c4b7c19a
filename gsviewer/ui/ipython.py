"""Showing from IPython, whose prompt can run Qt's event loop, and from a notebook."""

import sys
from typing import Any


def interactive_shell() -> Any:
    """None outside IPython, and in an IPython that only runs a script."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if shell and getattr(shell.parent, "interact", True) else None


def in_notebook() -> bool:
    return hasattr(interactive_shell(), "kernel")


def hand_over_event_loop() -> bool:
    """Whether IPython now runs Qt between prompts. Qt must have been imported, so that it takes ours."""
    shell = interactive_shell()
    if shell is None:
        return False
    if not (active := getattr(shell, "active_eventloop", None)):
        try:
            shell.enable_gui("qt")
        except NotImplementedError:
            return False
    return not active or active.startswith("qt")
