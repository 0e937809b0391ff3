"""An import gives the same module whether or not it takes short cuts, and what a program replaces is always called."""
import os
import random
import subprocess
import sys
import tempfile

DESCRIBE = """
import importlib, sys
if sys.argv[1] == "audited":
    sys.addaudithook(lambda event, arguments: None)
for name in sys.argv[2:]:
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        print(repr(error), error.name)
        continue
    spec = module.__spec__
    place = lambda value: value if type(value) in (str, type(None)) else list(value)
    print(list(vars(module)), list(vars(spec)), type(spec.loader).__name__, spec.name, spec.origin, spec.cached)
    print([place(getattr(module, key, None)) for key in ("__package__", "__path__", "__file__", "__cached__", "value")])
"""


def run(folder, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | variables
    ended = subprocess.run([sys.executable, "-S", *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert not ended.stderr and not ended.returncode, ended.stderr
    return ended.stdout


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


chance = random.Random(1)
with tempfile.TemporaryDirectory() as root:
    names = []
    for name in [f"m{number}" for number in range(30)] + ["é"]:
        names += [name, f"{name}.inner", f"{name}.absent"]
        for folder in "", "first", "second":
            for form in chance.sample([".py", "/__init__.py", "/inner.py", ".py/file", ".txt"], chance.randrange(3)):
                if not (form.startswith(".py") and os.path.exists(os.path.join(root, folder, name + ".py"))):
                    write(os.path.join(root, folder, name + form), f"value = {folder + form!r} + str(__debug__)")
    path = f"{root}/first/:{root}/absent:second"
    for options in [], ["-O"], ["-X", f"pycache_prefix={root}/caches"]:
        uncached, cached, audited = (
            run(root, *options, "-c", DESCRIBE, mode, *names, PYTHONPATH=path) for mode in ("plain", "plain", "audited")
        )
        assert uncached == cached == audited and "SourceFileLoader" in cached and "NamespaceLoader" in cached

with tempfile.TemporaryDirectory() as root:
    source = os.path.join(root, "target.py")
    SHOW = "import target; print(target.value())"
    write(source, "def value(): return value.__code__.co_filename")
    assert run(root, "-c", SHOW) == run(root, "-c", SHOW) == f"{os.path.realpath(source)}\n"

    # A cache is stale if its source has another size or time, and one that is cut short is made again.
    for text, time in ("1", 1000), ("22", 1000), ("33", 1001):
        write(source, f"def value(): return {text}")
        os.utime(source, (time, time))
        assert run(root, "-c", SHOW) == run(root, "-c", SHOW) == f"{text}\n"
    (cache,) = os.scandir(os.path.join(root, "__pycache__"))
    os.truncate(cache, 10)
    assert run(root, "-c", SHOW) == "33\n" and os.path.getsize(cache) > 10

    SPY = """
import _frozen_importlib_external as external, _io, marshal, posix, sys
calls = []
owner, name = eval(sys.argv[1]), sys.argv[2]
original = getattr(owner, name)
setattr(owner, name, lambda *arguments, **keywords: calls.append(1) or original(*arguments, **keywords))
import target
print(bool(calls))
"""
    for replaced in (
        "external cache_from_source", "external _path_stat", "external.FileLoader get_data", "posix stat", "marshal loads",
        "external.SourceFileLoader path_stats", "external.FileFinder find_spec", "_io open_code",
        "sys.path_importer_cache[posix.getcwd()] find_spec", "external _path_split", "external _path_abspath",
        "external _unpack_uint32", "external._imp _fix_co_filename",
    ):
        assert run(root, "-c", SPY, *replaced.split()) == "True\n", replaced

    # A file that appears later is found, and its code runs beneath the usual frames.
    LATER = """
import os, target
open("later.py", "w").write("import sys; frame = sys._getframe(1); print(frame.f_code.co_name, frame.f_back.f_code.co_name)")
os.utime(".", (5, 5))
import later
"""
    assert run(root, "-c", LATER) == "_call_with_frames_removed exec_module\n"
