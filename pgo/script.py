"""Training for scripts such as people write for themselves: few imports, and loops over numbers and small objects.

It simulates a town's couriers, who carry parcels between addresses on a grid of streets.
"""

import argparse
import math
import random
import time
from array import array
from collections.abc import Iterator

SIDE = 40
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
Corner = tuple[int, int]


class Point:
    __slots__ = ("x", "y")

    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y

    def __add__(self, other: Point) -> Point:
        return Point(self.x + other.x, self.y + other.y)

    def __mul__(self, factor: float) -> Point:
        return Point(self.x * factor, self.y * factor)

    @property
    def corner(self) -> Corner:
        return int(self.x) % SIDE, round(self.y) % SIDE

    def towards(self, other: Point) -> tuple[Point, float]:
        across, along = other.x - self.x, other.y - self.y
        length = math.sqrt(across**2 + along * along) or 1.0
        return Point(across / length, along / length), length


class Town:
    def __init__(self, chance: random.Random) -> None:
        self.traffic = array("d", [chance.random() for _ in range(SIDE * SIDE)])
        self.closed = {(chance.randrange(1, SIDE), chance.randrange(1, SIDE)) for _ in range(SIDE * 3)}
        self.visits = [[0] * SIDE for _ in range(SIDE)]

    def __getitem__(self, corner: Corner) -> float:
        x, y = corner
        return self.traffic[x * SIDE + y]

    def neighbours(self, x: int, y: int) -> Iterator[Corner]:
        for across, along in STEPS:
            corner = (x + across, y + along)
            if all(0 <= part < SIDE for part in corner) and corner not in self.closed:
                yield corner

    def blocks_from_depot(self) -> dict[Corner, int]:
        blocks, queue = {(0, 0): 0}, [(0, 0)]
        while queue:
            corner = queue.pop(0)
            fresh = [near for near in self.neighbours(*corner) if near not in blocks]
            blocks.update((near, blocks[corner] + 1) for near in fresh)
            queue.extend(fresh)
        return blocks

    def pass_hour(self, hour: int) -> None:
        rush = abs(math.sin(hour * math.pi / 12)) * math.exp(-hour % 24 / 48)
        for index in range(1, len(self.traffic) - 1):
            row, column = divmod(index, SIDE)
            mean = (self.traffic[index - 1] + self.traffic[index + 1]) / 2
            self.traffic[index] = min(max(mean * 0.9 + rush / 10 + (self.visits[row][column] & 3) / 99, 0.0), 1.0)


class Courier:
    def __init__(self, name: str) -> None:
        self.name, self.place, self.receipt = name, Point(0.0, 0.0), 1
        self.parcels: list[Point] = []

    def speed(self, traffic: float) -> float:
        return 1.5 - traffic

    def ride(self, town: Town) -> bool:
        try:
            direction, distance = self.place.towards(self.parcels[-1])
        except IndexError:
            return False
        x, y = corner = self.place.corner
        town.visits[x][y] += 1
        self.place += direction * min(distance, self.speed(town[corner]))
        if distance <= 1:
            self.parcels.pop()
            self.receipt = ((self.receipt << 5) ^ (self.receipt >> 3) | x) * 40503 % 1000003 + y // 2
        return True


class Cyclist(Courier):
    def speed(self, traffic: float) -> float:
        return super().speed(traffic / 4) * 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=200)
    hours, chance, began = parser.parse_args().hours, random.Random(1), time.perf_counter()
    town = Town(chance)
    couriers = [(Cyclist if number % 3 else Courier)(f"courier {number:02}") for number in range(12)]
    for hour in range(hours):
        town.pass_hour(hour)
        blocks = town.blocks_from_depot()
        addresses = sorted(chance.sample(list(blocks), 60), key=lambda corner: -blocks[corner])
        for number, courier in enumerate(couriers):
            courier.parcels[:] = [Point(float(x), float(y)) for x, y in addresses[number :: len(couriers)]]
        while sum(courier.ride(town) for courier in couriers):
            pass
        busiest = max(map(max, zip(*town.visits, strict=True)))
        receipts = (f"{it.name.title()}: {it.receipt}" for it in couriers if isinstance(it, Cyclist))
        print(hour, busiest, ", ".join(receipts))
    print(f"{time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
