import cmath
import math

assert math.fsum([1e100, 1.0, -1e100, 1e-100]) == 1.0
assert math.sumprod([0.1] * 10, [1] * 10) == 1.0
assert math.hypot(3 * 2.0**1000, 4 * 2.0**1000) == 5 * 2.0**1000
assert math.hypot(3 * 5e-324, 4 * 5e-324) == 5 * 5e-324
assert math.log2(2**5000) == 5000.0
assert math.gamma(6) == 120.0 and math.isclose(math.gamma(0.5) ** 2, math.pi)
assert math.nextafter(-5e-324, 1, steps=2) == 5e-324
assert str(math.nextafter(-5e-324, 0.0)) == "-0.0"
assert math.isqrt(10**80 - 1) == 10**40 - 1
assert math.comb(100, 50) == math.factorial(100) // math.factorial(50) ** 2

assert cmath.sqrt(complex(-4, -0.0)) == -2j
for z in (0.3 + 0.4j, -0.7 + 0.1j, 0.2 - 1.1j):
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        assert cmath.isclose(getattr(cmath, name)(getattr(cmath, "a" + name)(z)), z), (name, z)
