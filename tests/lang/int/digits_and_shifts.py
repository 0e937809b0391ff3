"""Long ints as digits, and under the operators that work on their limbs in place."""

import random
from decimal import Context

random = random.Random(2)

for _ in range(600):
    number = random.getrandbits(random.randrange(1, 1100)) << random.choice([0, 0, 64, 130])
    number = random.choice([number, number, (1 << number.bit_length()) - 1, 10 ** (number.bit_length() // 4)])
    for spec, base in ("b", 2), ("o", 8), ("d", 10), ("x", 16), ("X", 16):
        text = format(number, spec)
        assert int(text, base) == number and (text[0] != "0" or text == "0"), (number, spec)
        assert int(text[-1], base) == number % base and int("0" + text[:-1], base) == number // base, (number, spec)
    count = random.choice([0, 1, 63, 64, 65, 128, 2000])
    assert -number >> count == -number // 2**count, (number, count)
    divisor = random.getrandbits(64) + 1
    assert -number & divisor == divisor & -number == divisor - (divisor & (number - 1))
    if number < 2**1000:
        assert number / (divisor << 70) == float(Context(prec=400).divide(number, divisor << 70)), (number, divisor)
    quotient, remainder = divmod(number, divisor)
    assert quotient * divisor + remainder == number and 0 <= remainder < divisor
    assert (number ^ divisor) + 2 * (divisor & number) == number + divisor == (divisor | number) + (number & divisor)
