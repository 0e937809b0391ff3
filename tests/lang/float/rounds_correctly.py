assert [round(x) for x in (0.5, 1.5, -2.5)] == [0, 2, -2]
assert round(2.675, 2) == 2.67 and round(0.125, 2) == 0.12
assert round(25.0, -1) == 20.0 and round(25.5, -1) == 30.0
assert str(round(-0.001, 1)) == "-0.0"

assert float(2**53 + 1) == 2.0**53 and float(2**200 + 2**147 + 1) == 2.0**200 + 2.0**148
assert 10**400 / 10**399 == 10.0
assert 1 / 2**1075 == 0.0 and 3 / 2**1076 == 5e-324
assert 2**53 + 1 > 2.0**53 and 10**400 < float("inf")
assert float.fromhex("0x1.00000000000008000001p0") == 1 + 2.0**-52
assert repr(2.0**-25) == "2.9802322387695312e-08"
