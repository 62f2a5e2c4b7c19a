"""What is open, chosen and selected, and how results become colours, lines and tables. No Qt.

State imports without torch, so that the window can show first. Code that needs torch is imported by
the background job that uses it.
"""
