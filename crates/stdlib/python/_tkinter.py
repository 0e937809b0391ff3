"""Says that Tk is missing."""

raise ModuleNotFoundError("No module named '_tkinter': Taipan does not include Tk", name=__name__)
