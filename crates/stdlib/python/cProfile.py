"""A profiler that counts and times every call, at little cost. Its results are for `pstats`."""

import _lsprof
import marshal
import sys
from collections.abc import Callable, Mapping
from types import CodeType

# `typing` is slow to import, and would show up in the profile of a program that imports it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

__all__ = ["run", "runctx", "Profile"]

type _Label = tuple[str, int, str]
type _Times = tuple[int, int, float, float]
type _Order = str | int | tuple[str, ...]


def label(code: CodeType | str) -> _Label:
    """The file, line and name by which `pstats` knows a function. Built-in ones have only a description."""
    return ("~", 0, code) if isinstance(code, str) else (code.co_filename, code.co_firstlineno, code.co_name)


class Profile(_lsprof.Profiler):
    """Profile(timer=None, timeunit=0.0, subcalls=True, builtins=True)

    Records calls between `enable` and `disable`, or within a `with` block.
    """

    stats: dict[_Label, tuple[int, int, float, float, dict[_Label, _Times]]]

    def __enter__(self) -> Self:
        self.enable()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.disable()

    def runcall[Result](self, func: Callable[..., Result], /, *args: object, **kw: object) -> Result:
        """Profile one call, and return its result."""
        # Not `with self`, whose `__exit__` would appear in the results.
        self.enable()
        try:
            return func(*args, **kw)
        finally:
            self.disable()

    def runctx(self, cmd: str | CodeType, globals: dict[str, Any], locals: Mapping[str, Any] | None) -> Self:
        """Profile `exec(cmd, globals, locals)`."""
        self.runcall(exec, cmd, globals, locals)
        return self

    def run(self, cmd: str | CodeType) -> Self:
        """Profile code in the namespace of `__main__`."""
        return self.runctx(cmd, _main_namespace(), None)

    def snapshot_stats(self) -> None:
        """Set `stats` to the results so far."""
        # `pstats` looks from a function to its callers, and the profiler from a function to its callees.
        entries = self.getstats()
        callers: dict[_Label, dict[_Label, _Times]] = {label(entry.code): {} for entry in entries}
        for entry in entries:
            for call in entry.calls or ():
                _add(callers.get(label(call.code), {}), label(entry.code), call)
        totals: dict[_Label, _Times] = {}
        for entry in entries:
            _add(totals, label(entry.code), entry)
        self.stats = {
            name: (outermost, calls, own, total, callers[name])
            for name, (calls, outermost, own, total) in totals.items()
        }

    def create_stats(self) -> None:
        """Stop profiling, and set `stats`."""
        self.disable()
        self.snapshot_stats()

    def dump_stats(self, file: str) -> None:
        """Stop profiling, and save the results for `pstats.Stats` to load."""
        self.create_stats()
        with open(file, "wb") as output:
            marshal.dump(self.stats, output)

    def print_stats(self, sort: _Order = -1) -> None:
        """Stop profiling, and print the results in the order of one or more keys of `pstats`."""
        self.disable()
        import pstats

        keys: Any = sort if isinstance(sort, tuple) else (sort,)
        pstats.Stats(self).strip_dirs().sort_stats(*keys).print_stats()


def _add(sums: dict[_Label, _Times], name: _Label, entry: _lsprof.profiler_entry | _lsprof.profiler_subentry) -> None:
    """Different functions can share a label, as two lambdas on one line do."""
    calls, outermost, own, total = sums.get(name, (0, 0, 0.0, 0.0))
    outermost += entry.callcount - entry.reccallcount
    sums[name] = calls + entry.callcount, outermost, own + entry.inlinetime, total + entry.totaltime


def _main_namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def runctx(
    statement: str | CodeType,
    globals: dict[str, Any],
    locals: Mapping[str, Any] | None,
    filename: str | None = None,
    sort: _Order = -1,
) -> None:
    """Profile `exec(statement, globals, locals)`, and save the results in a file or else print them."""
    profile = Profile()
    try:
        profile.runctx(statement, globals, locals)
    except SystemExit:
        pass
    finally:
        if filename is None:
            profile.print_stats(sort)
        else:
            profile.dump_stats(filename)


def run(statement: str | CodeType, filename: str | None = None, sort: _Order = -1) -> None:
    """As `runctx`, in the namespace of `__main__`."""
    runctx(statement, _main_namespace(), None, filename, sort)


def _load_script(path: str) -> tuple[CodeType, dict[str, Any]]:
    """Compile a script, and put a fresh `__main__` in place for it."""
    import io
    import os

    with io.open_code(path) as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = path
    sys.path.insert(0, os.path.dirname(path))
    return code, vars(module)


def main() -> None:
    """Profile the script or module that the command line names."""
    import optparse
    import os
    import pstats
    import runpy

    parser = optparse.OptionParser("python -m cProfile [-o file] [-s key] (script | -m module) [argument ...]")
    parser.disable_interspersed_args()
    parser.add_option("-o", "--outfile", help="save the results in this file instead of printing them")
    keys = sorted(pstats.Stats.sort_arg_dict_default)
    parser.add_option("-s", "--sort", choices=keys, default="cumulative", help="the order to print them in")
    parser.add_option("-m", dest="module", action="store_true", help="run a module, not a script")
    options, sys.argv[:] = parser.parse_args()
    if not sys.argv:
        parser.error("name a script or a module to profile")

    # The program may change the working directory.
    outfile = options.outfile and os.path.abspath(options.outfile)
    code: str | CodeType
    namespace: dict[str, Any]
    if options.module:
        code, namespace = "run(name, run_name='__main__')", {"run": runpy.run_module, "name": sys.argv[0]}
    else:
        code, namespace = _load_script(sys.argv[0])
    try:
        runctx(code, namespace, None, outfile, options.sort)
    except BrokenPipeError as error:
        # The reader has gone, so the flush at exit would only fail again.
        sys.stdout = None
        sys.exit(error.errno)


if __name__ == "__main__":
    main()
