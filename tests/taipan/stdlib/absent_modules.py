import importlib

for name, what in [("tkinter", "Tk"), ("curses", "curses"), ("dbm.gnu", "GNU dbm"), ("dbm.ndbm", "ndbm")]:
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        assert f"Taipan does not include {what}" in str(error)
    else:
        raise AssertionError(name)
