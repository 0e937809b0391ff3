"""Compiles `_sample.c` and imports it. It declares what it needs of the binary interface, so it needs no headers."""

import importlib.util
import pathlib
import subprocess
import tempfile


def load(name="sample", *options):
    with tempfile.TemporaryDirectory() as folder:
        library = pathlib.Path(folder, "sample.so")
        source = pathlib.Path(__file__).with_name("_sample.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-O0", *options, "-o", library, source], check=True)
        spec = importlib.util.spec_from_file_location(name, library)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module
