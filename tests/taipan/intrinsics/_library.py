"""Builds libraries and manifests in a temporary folder."""
import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import taipan.intrinsics

FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, FOLDER)


def build(source, path="libtest.so"):
    source = "#include <stdint.h>\n#include <stddef.h>\n" + source
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-xc", "-", "-o", FOLDER / path], input=source, text=True, check=True)


def write(records, library="libtest.so", path="test.yaml"):
    """Each record is the inside of a flow mapping."""
    (FOLDER / path).write_text(f"library: {library}\nintrinsics:\n" + "".join(f"- {{{each}}}\n" for each in records))
    return FOLDER / path


def load(records, **where):
    return taipan.intrinsics.load(write(records, **where))


def record(name, result, args, more=""):
    return f"name: {name}, signature: {{ret: {result!r}, args: {args!r}}}, {more}"


def outcome(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return type(error)


def message(kind, function, *args, **keywords):
    try:
        function(*args, **keywords)
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


def compiled_call(function, sample):
    """A new caller of `function` that, when the JIT is eager, has been compiled for arguments like `sample`."""
    names = ", ".join(f"a{at}" for at in range(len(sample)))
    namespace = {"function": function}
    exec(f"def call({names}): return function({names})", namespace)
    for _ in range(6):
        namespace["call"](*sample)
    return namespace["call"]


def restart_eagerly():
    """For a test of what compiled code does, which must not wait for it."""
    if sys._xoptions.get("jit") != "eager":
        shutil.rmtree(FOLDER)
        os.execv(sys.executable, [sys.executable, "-X", "jit=eager", *sys.argv])
