"""Check, list and explain intrinsics manifests."""

import argparse
import difflib
import json
import signal
import sys
import _intrinsics
from types import ModuleType
from typing import Any

from taipan.intrinsics import _locate, _read, _reports, _stubs


def manifests(file: str | None) -> list[_intrinsics.Manifest]:
    return _intrinsics.built_in() if file is None else [_read(file, strict=False)]


def records(file: str | None) -> list[dict[str, Any]]:
    return [record for manifest in manifests(file) for record in manifest.records()]


def check(args: argparse.Namespace) -> str:
    manifest = _read(args.file, strict=True)
    if manifest.library is not None:
        manifest.bind(ModuleType("checked"), _locate(manifest.library, args.file), None)
    count = len(manifest.spaces())
    return f"{args.file}: {count} record{'' if count == 1 else 's'}, no problems"


def show_list(args: argparse.Namespace) -> str:
    if args.markdown:
        return _reports.reference(manifests(args.file))
    return json.dumps(records(args.file), indent=2) if args.json else _reports.table(records(args.file))


def explain(args: argparse.Namespace) -> str:
    by_name: dict[str, list[dict[str, Any]]] = {}
    for record in records(args.file):
        for name in {record["name"], record["method_name"], _reports.python_name(record)} - {None, ""}:
            by_name.setdefault(name, []).append(record)
    if args.name not in by_name:
        advice = "".join(f": did you mean {name!r}?" for name in difflib.get_close_matches(args.name, by_name, 1))
        raise ValueError(f"no intrinsic is called {args.name!r}{advice}")
    return "\n\n".join(map(_reports.explanation, by_name[args.name]))


def schema(args: argparse.Namespace) -> str:
    choices = [
        _intrinsics.schema(for_library) | {"required": [key, "intrinsics"]}
        for for_library, key in [(True, "library"), (False, "intrinsics_namespace")]
    ]
    draft = "https://json-schema.org/draft/2020-12/schema"
    return json.dumps({"$schema": draft, "title": "Taipan intrinsics manifest", "anyOf": choices}, indent=2)


def stubs(args: argparse.Namespace) -> str:
    manifest = _read(args.file, strict=True)
    if manifest.library is None:
        raise ValueError(f"{args.file} names no library")
    return _stubs.module(manifest)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="taipan -m taipan.intrinsics", description=__doc__)
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    optional_file: dict[str, Any] = {"metavar": "FILE", "nargs": "?", "help": "by default, the runtime's own manifests"}
    command("check", check, "report every mistake, and any missing function").add_argument("file", metavar="FILE")
    listing = command("list", show_list, "list the records")
    listing.add_argument("file", **optional_file)
    formats = listing.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print every key, with the effective flags")
    formats.add_argument("--markdown", action="store_true", help="print a reference page")
    explaining = command("explain", explain, "say what a record's flags allow, and where it is inlined")
    explaining.add_argument("name", metavar="NAME", help="a record, or a function such as math.sqrt")
    explaining.add_argument("file", **optional_file)
    command("schema", schema, "print a JSON Schema for editors")
    command("stubs", stubs, "print a .pyi file for the module").add_argument("file", metavar="FILE")
    return top


def main() -> None:
    args = parser().parse_args()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        print(args.run(args))
    except (ImportError, OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
