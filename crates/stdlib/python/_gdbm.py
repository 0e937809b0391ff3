"""Says that GNU dbm is missing."""

raise ModuleNotFoundError("No module named '_gdbm': Taipan does not include GNU dbm; use dbm.sqlite3", name=__name__)
