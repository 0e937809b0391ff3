inf, nan = float("inf"), float("nan")

assert repr(complex(1, -0.0) + 1) == "(2-0j)"
assert repr(1 - complex(1, 0)) == "-0j"
assert complex(inf, 1) * 2 == complex(inf, 2)
assert repr(1 / complex(inf, inf)) == "-0j"
assert complex(nan, inf) * (1 + 1j) == complex(-inf, inf)
assert complex("( 1e1-J )") == 10 - 1j
assert hash(3 + 0j) == hash(3.0) == hash(3)
