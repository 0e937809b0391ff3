"""Seeded identities on ints of every storage: immediates, limbs, subclasses and bools."""

from _random import Random

rng = Random(1)


class Subclass(int):
    pass


def draw():
    bits = (0, 1, 30, 61, 62, 63, 64, 65, 127, 128, 129, 700, 1100)[rng.getrandbits(8) % 13]
    magnitude = (rng.getrandbits(bits), (1 << bits) - 1, 1 << bits)[rng.getrandbits(8) % 3]
    value = -magnitude if rng.getrandbits(1) else magnitude
    return Subclass(value) if rng.getrandbits(3) == 0 else value


for _ in range(1500):
    a, b, count = draw(), draw(), rng.getrandbits(8)
    assert a + b - b == a and type(a + 0) is int
    assert (a + b) * (a - b) == a * a - b * b == a**2 - b**2
    assert a ** (count % 9) * a == a ** (count % 9 + 1) and type(a**2) is type(True**3) is int
    assert (a & b) + (a | b) == a + b and (a ^ b) ^ b == a and ~a == -a - 1
    assert a << count == a * 2**count and a >> count == a // 2**count
    assert int(str(a)) == int(hex(a), 0) == int(format(a, "_b"), 2) == a
    assert int.from_bytes(a.to_bytes(a.bit_length() // 8 + 1, signed=True), signed=True) == a
    assert (a < b) == (a - b < 0)
    if a >= 0:
        assert hash(a) == a % (2**61 - 1)
    if b:
        quotient, remainder = divmod(a, b)
        assert quotient * b + remainder == a and (quotient, remainder) == (a // b, a % b)
        assert 0 <= remainder < b or b < remainder <= 0
        assert (a * b) // b == a and (a * abs(b) - 1) // abs(b) == a - 1
        assert pow(a, 5, b) == a**5 % b
