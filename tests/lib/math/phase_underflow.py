import cmath

assert cmath.polar(1e300 + 1e-300j) == (1e300, 0.0)
assert cmath.phase(complex("inf+1j")) == cmath.phase(1) == 0.0
try:
    cmath.phase(1e300 + 1e-300j)
except OverflowError:
    pass
else:
    raise AssertionError("the angle underflows")
