"""Says that curses is missing."""

raise ModuleNotFoundError("No module named '_curses': Taipan does not include curses", name=__name__)
