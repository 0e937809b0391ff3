"""Calls to C and Rust functions that a manifest describes.

    fast = taipan.intrinsics.load("fast.yaml")
    fast.hypot(3.0, 4.0)

`python -m taipan.intrinsics` checks, lists and explains manifests.
"""

import os
import sys
from _intrinsics import MAX_FILE_SIZE, Manifest, Pointer
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

__all__ = ["Pointer", "load"]


def load(path: str | os.PathLike[str], *, package: str | None = None) -> ModuleType:
    """Return a module of the functions that the manifest at `path` describes.

    With `package`, the path is relative to that package's folder, and the module becomes the submodule that is named
    after the file. A mistake in the manifest is a ValueError, and a missing library or function an ImportError.
    """
    path = os.fsdecode(path)
    name = os.path.splitext(os.path.basename(path))[0]
    if package is None:
        return _Loader(path, name).make("core")
    __import__(package)
    parent = sys.modules[package]
    if not hasattr(parent, "__path__"):
        raise ImportError(f"{package!r} is not a package", name=package)
    choices = [os.path.join(folder, path) for folder in parent.__path__]
    module = _Loader(next(filter(os.path.exists, choices), choices[0]), f"{package}.{name}").make("core")
    if _SpaceFinder not in sys.meta_path:
        sys.meta_path.append(_SpaceFinder)
    sys.modules[module.__name__] = module
    setattr(parent, name, module)
    return module


def _read(path: str, *, strict: bool) -> Manifest:
    with open(path, "rb") as file:
        return Manifest(path, file.read(MAX_FILE_SIZE + 1), strict)


def _locate(library: str, manifest_path: str) -> bytes:
    """What to give the dynamic linker: an absolute path, or the file name of a system library."""
    beside = os.path.join(os.path.dirname(os.path.realpath(manifest_path)), library)
    if "/" in library or ".so" in library and os.path.isfile(beside):
        return os.fsencode(beside)
    if ".so" not in library:
        from ctypes.util import find_library

        library = find_library(library.removeprefix("lib")) or library
    return os.fsencode(library)


class _Loader:
    """Makes the module of one manifest, and those of its spaces."""

    def __init__(self, path: str, name: str) -> None:
        sys.audit("taipan.intrinsics.load", path)
        self.manifest = _read(path, strict=True)
        if self.manifest.library is None:
            raise ValueError(f"{path} names no library")
        self.library = _locate(self.manifest.library, path)
        self.path = os.path.abspath(path)
        self.name = name
        self.spaces = set(self.manifest.spaces()) - {"core"}

    def spec(self, space: str) -> ModuleSpec:
        name = self.name if space == "core" else f"{self.name}.{space}"
        return ModuleSpec(name, self, origin=self.path, loader_state=space)  # type: ignore[arg-type]

    def make(self, space: str) -> ModuleType:
        spec = self.spec(space)
        module = ModuleType(spec.name)
        module.__spec__, module.__loader__ = spec, spec.loader
        self.exec_module(module)
        return module

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        space = module.__spec__.loader_state
        try:
            self.manifest.bind(module, self.library, space)
        except ImportError as error:
            error.name, error.path = module.__name__, self.path
            raise
        module.__doc__, module.__file__ = self.manifest.description, self.path
        if space == "core" and self.spaces:
            vars(module).update(
                __path__=[],
                __getattr__=lambda name: self.bind_space(module, name),
                __dir__=lambda: {*vars(module), *self.spaces},
            )

    def bind_space(self, parent: ModuleType, space: str) -> ModuleType:
        if space not in self.spaces:
            records = self.manifest.records()
            homes = [f": it is in the space {each['space']!r}" for each in records if each["method_name"] == space]
            message = f"module {self.name!r} has no attribute {space!r}{''.join(homes[:1])}"
            raise AttributeError(message, name=space, obj=parent)
        module = self.make(space)
        if sys.modules.get(self.name) is parent:
            sys.modules[module.__name__] = module
        setattr(parent, space, module)
        return module


class _SpaceFinder:
    """Lets `import package.manifest.space` bind a space."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        parent, _, space = name.rpartition(".")
        loader = getattr(sys.modules.get(parent), "__loader__", None)
        return loader.spec(space) if isinstance(loader, _Loader) and space in loader.spaces else None
