"""The window. Widgets draw the state in `gsviewer.inspection` and send it intents."""
