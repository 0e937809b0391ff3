"""Runs the fuzz targets on seeded mutations of their first inputs, or replays what `fuzz/run` has found.

    taipan parsers.py [--count N] [TARGET [FILE...]]
"""

import argparse
import random
from pathlib import Path

from _parsers import TARGETS, set_up


def mutants(seeds, count):
    chance = random.Random(0)
    for _ in range(count):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randrange(4)):
            at, donor = chance.randint(0, len(data)), chance.choice(seeds)
            piece = donor[chance.randrange(len(donor)) :][: chance.randrange(8)]
            data[at : at + chance.randrange(3)] = chance.choice([piece, chance.randbytes(1)])
        yield bytes(data)


parser = argparse.ArgumentParser()
parser.add_argument("--count", type=int, default=100, help="inputs for each target")
parser.add_argument("target", nargs="?", choices=TARGETS)
parser.add_argument("files", nargs="*", type=Path)
options = parser.parse_args()
set_up()
for name in [options.target] if options.target else TARGETS:
    function, seeds = TARGETS[name]
    for data in map(Path.read_bytes, options.files) if options.files else mutants(seeds(), options.count):
        try:
            function(data)
        except Exception as error:
            error.add_note(f"The target {name} was given {data!r}")
            raise
