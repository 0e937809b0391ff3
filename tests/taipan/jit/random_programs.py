"""Seeded random functions give the same results, errors and order of finalisers, whether compiled or interpreted.

    taipan random_programs.py [--first N] [--count N] [--against "python3.14"]

A function that does not is reduced, and shown.
"""
import argparse
import gc
import json
import shlex
import subprocess
import sys
import warnings

import _random_prelude
from _random_writer import Writer

BATCH = 250


def write(seed):
    writer = Writer(seed)
    return writer.function(), [writer.arguments(wild=call > 12) for call in range(24)]


def outcome(namespace, arguments):
    try:
        result = namespace["f"](*eval(arguments, namespace))
        text = repr(result if isinstance(result, tuple) else list(result))
    except Exception as error:
        text = f"{error!r} at line {(error.__traceback__.tb_next or error.__traceback__).tb_lineno}"
    result = None
    gc.collect(0)
    text += repr(namespace["log"])
    namespace["reset"]()
    return text


def serve():
    namespace = vars(_random_prelude)
    gc.disable()
    for source, calls in json.load(sys.stdin):
        exec(source, namespace)
        print(json.dumps([outcome(namespace, arguments) for arguments in calls]), flush=True)


def first_difference(commands, programs):
    """The index of a program on which the commands disagree or one of them dies, and what each said of it."""
    answers = []
    for command in commands:
        ended = subprocess.run([*command, __file__, "--serve"], input=json.dumps(programs), capture_output=True, text=True)
        answers.append(list(map(json.loads, ended.stdout.splitlines())))
        if ended.returncode:
            return min(len(answers[-1]), len(programs) - 1), [f"{command} ended with {ended.returncode}", ended.stderr]
    for index, said in enumerate(zip(*answers)):
        for call in zip(*said):
            if len(set(call)) > 1:
                return index, call
    return None


def compiles(source):
    try:
        return compile(source, "reduced", "exec")
    except SyntaxError:
        return None


def reduce(commands, source, calls):
    """Drops each statement that the difference does not need, trying a block before those inside it."""
    lines, start = source.splitlines(), 1
    depth = lambda line: len(line) - len(line.lstrip())
    while start < len(lines):
        end = next((at for at in range(start + 1, len(lines)) if depth(lines[at]) <= depth(lines[start])), len(lines))
        shorter = lines[:start] + lines[end:]
        if compiles(text := "\n".join(shorter)) and first_difference(commands, [(text, calls)]):
            lines = shorter
        else:
            start += 1
    return "\n".join(lines)


def compare(options):
    commands = [[sys.executable, "-X", f"jit={mode}"] for mode in ("off", "eager")] + options.against
    seeds = range(options.first, options.first + options.count)
    for start in range(0, len(seeds), BATCH):
        programs = [write(seed) for seed in seeds[start : start + BATCH]]
        if found := first_difference(commands, programs):
            source, calls = programs[found[0]]
            reduced = reduce(commands, source, calls)
            _, said = first_difference(commands, [(reduced, calls)]) or found
            sys.exit("\n".join([f"Program {seeds[start + found[0]]}, reduced:", reduced, "gives, in turn:", *map(str, said)]))


parser = argparse.ArgumentParser()
parser.add_argument("--first", type=int, default=0)
parser.add_argument("--count", type=int, default=15)
parser.add_argument("--against", type=shlex.split, action="append", default=[], help="another interpreter's command")
parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
options = parser.parse_args()
warnings.simplefilter("ignore", SyntaxWarning)
serve() if options.serve else compare(options)
