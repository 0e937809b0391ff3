# The stubs have every public name of the modules that they describe.
import ast
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-m", "taipan.stubs", folder], check=True, stdout=subprocess.DEVNULL)
    for name, file in [("taipan.jit", "jit.pyi"), ("taipan.intrinsics", "intrinsics/__init__.pyi")]:
        declared = set()
        for node in ast.parse(Path(folder, "taipan-stubs", file).read_text()).body:
            match node:
                case ast.FunctionDef(name=each) | ast.ClassDef(name=each) | ast.AnnAssign(target=ast.Name(id=each)):
                    declared.add(each)
                case ast.ImportFrom(names=aliases):
                    declared.update(alias.name for alias in aliases)
        assert declared >= set(importlib.import_module(name).__all__), name
        assert not any(each.startswith("_") for each in declared), declared
