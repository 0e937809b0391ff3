from _random import Random

rng = Random(42)
state = rng.getstate()
assert rng.random() == 0.6394267984578837
rng.setstate(state)
wide = rng.getrandbits(100)
rng.setstate(state)
assert wide == sum(rng.getrandbits(bits) << shift for shift, bits in [(0, 32), (32, 32), (64, 32), (96, 4)])
