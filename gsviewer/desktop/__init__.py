"""The icon, the menu entry and the file types of a Linux desktop."""
