"""Fails as `curses` does wherever its native half is missing."""

import _curses  # noqa: F401
