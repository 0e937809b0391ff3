"""Says that ndbm is missing."""

raise ModuleNotFoundError("No module named '_dbm': Taipan does not include ndbm; use dbm.sqlite3", name=__name__)
