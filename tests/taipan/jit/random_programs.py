"""Seeded random functions give the same results, errors and order of finalisers, whether compiled or interpreted.

    taipan random_programs.py [--first N] [--count N] [--against "python3.14"]

A function that does not is reduced, and shown.
"""
import argparse
import marshal
import os
import shlex
import subprocess
import sys
import warnings

from _random_writer import Writer

BATCH = 250
SERVER = os.path.join(os.path.dirname(__file__), "_random_server.py")


def write(seed):
    writer = Writer(seed)
    return writer.function(), [writer.arguments(wild=call > 12) for call in range(24)]


def first_difference(commands, programs):
    """The index of a program on which the commands disagree or one of them dies, and what each said of it."""
    answers = []
    for command in commands:
        ended = subprocess.run([*command, "-S", SERVER], input=marshal.dumps(programs), capture_output=True)
        answers.append([line.split("\t") for line in ended.stdout.decode().splitlines()])
        if ended.returncode:
            return min(len(answers[-1]), len(programs) - 1), [f"{command} ended with {ended.returncode}", ended.stderr.decode()]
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--against", type=shlex.split, action="append", default=[], help="another interpreter's command")
    warnings.simplefilter("ignore", SyntaxWarning)
    compare(parser.parse_args())
