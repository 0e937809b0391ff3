import atexit
import codecs
import csv
import os
import sys
import warnings
from concurrent import interpreters

reader, writer = os.pipe()
filters, callbacks = list(warnings.filters), atexit._ncallbacks()
other = interpreters.create()
other.prepare_main(writer=writer)
other.exec("""if True:
    import atexit, codecs, csv, os, sys, warnings
    sys.marker = 1
    sys.setrecursionlimit(77)
    csv.register_dialect("theirs")
    codecs.register_error("theirs", print)
    warnings.simplefilter("ignore")
    atexit.register(os.write, writer, b"atexit ")
    unflushed = open(writer, "w")
    unflushed.write("flushed")
    sys.setrecursionlimit(500)
""")
assert not hasattr(sys, "marker") and sys.getrecursionlimit() == 1000 and "theirs" not in csv.list_dialects()
assert warnings.filters == filters and atexit._ncallbacks() == callbacks
assert other.call(eval, "sys.marker") == 1
try:
    codecs.lookup_error("theirs")
except LookupError:
    pass
else:
    raise AssertionError
try:
    other.exec("os.fork()")
except interpreters.ExecutionFailed as error:
    assert error.excinfo.type.__name__ == "RuntimeError"
else:
    raise AssertionError
other.close()
assert os.read(reader, 100) == b"atexit flushed"
assert interpreters.list_all() == [interpreters.get_main()]
