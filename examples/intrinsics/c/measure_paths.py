"""Calls C. First: cc -O2 -shared -fPIC -o libgeometry.so geometry.c -lm"""

from array import array
from pathlib import Path

import taipan.intrinsics

geometry = taipan.intrinsics.load(Path(__file__).with_name("geometry.yaml"))

inside = sum(geometry.distance(x, y) < 1000 for x in range(1000) for y in range(1000))
print("pi is about", 4 * inside / 1000**2)
assert inside == 786_380

path = array("d", [0, 0, 3, 4, 3, 10])
geometry.scale(path, 2)
print("the path is", geometry.path_length(path), "long")
assert geometry.path_length(path) == 22
