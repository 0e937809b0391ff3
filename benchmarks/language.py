"""Time the language's own features, one small loop each, under two interpreters, and list the worst ratio first.

    python3 benchmarks/language.py python3.14 target/release/taipan
"""

import contextlib
import dataclasses
import enum
import functools
import json
import shlex
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator

ROUNDS = 200_000
CASES: dict[str, Callable[[int], object]] = {}


def case(function: Callable[[int], object]) -> None:
    CASES[function.__name__] = function


@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    y: int = 0


class Colour(enum.Enum):
    RED = 1


class Guard:
    def __enter__(self) -> None: ...
    def __exit__(self, *details: object) -> None: ...


def flexible(first: int, *rest: int, scale: int = 1, **options: int) -> int:
    return first * scale


def fail(number: int) -> None:
    raise ValueError(number)


def pair(number: int) -> Iterator[int]:
    yield number
    yield number


@case
def caught_here(number: int) -> None:
    try:
        {0: 0}[number + 1]
    except KeyError:
        pass


@case
def caught_from_a_call(number: int) -> None:
    try:
        fail(number)
    except ValueError:
        pass


@case
def with_statement(number: int) -> None:
    with Guard():
        pass


@case
def generator_as_context(number: int) -> None:
    with contextlib.nullcontext(), contextlib.closing(pair(number)):  # type: ignore[type-var]
        pass


@case
def keyword_call(number: int) -> int:
    return flexible(number, scale=2)


@case
def spread_call(number: int) -> int:
    return flexible(*(number, 1), **{"other": 2})


@case
def closure(number: int) -> int:
    return functools.reduce(lambda total, item: total + item * number, (1, 2, 3))


@case
def short_generator(number: int) -> int:
    return sum(pair(number))


@case
def comprehension(number: int) -> object:
    return {key: [number] for key in "abc" if key != "b"}


@case
def formatting(number: int) -> str:
    return f"{number}: {number / 7:.2f} {'x'!r}"


@case
def data_class(number: int) -> bool:
    return Point(number) == Point(number, 1)


@case
def enumeration(number: int) -> object:
    return Colour.RED.value, Colour(1)


@case
def pattern(number: int) -> object:
    subject: object = [Point(number), {"key": number}]
    match subject:
        case [Point(x, 0), {"key": key}]:
            return x, key
    return None


@case
def starred_assignment(number: int) -> object:
    first, *middle, last = number, 1, 2, 3
    return [*middle, first, last]


@case
def missing_attribute(number: int) -> object:
    return getattr(Guard, "absent", None), hasattr(number, "absent")


@case
def local_import(number: int) -> object:
    from os import path

    return path


async def numbers(count: int) -> AsyncIterator[int]:
    for number in range(count):
        yield number


async def total() -> int:
    return sum([number async for number in numbers(3)])


@case
def coroutine(number: int) -> None:
    with contextlib.suppress(StopIteration):
        total().send(None)


def seconds(function: Callable[[int], object]) -> float:
    start = time.process_time()
    for number in range(ROUNDS):
        function(number)
    return time.process_time() - start


def measure(interpreter: str) -> dict[str, float]:
    times: dict[str, float] = json.loads(subprocess.check_output([*shlex.split(interpreter), __file__]))
    return times


def main() -> None:
    if len(sys.argv) == 1:
        print(json.dumps({name: seconds(function) for name, function in CASES.items()}))
        return
    baseline, other = map(measure, sys.argv[1:])
    for name in sorted(CASES, key=lambda name: baseline[name] / other[name]):
        print(f"{name:24}{baseline[name] / other[name]:6.2f}{other[name] / ROUNDS * 1e9:8.0f} ns")


if __name__ == "__main__":
    main()
