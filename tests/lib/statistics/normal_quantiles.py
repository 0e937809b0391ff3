import math
import random
from statistics import NormalDist

from _statistics import _normal_dist_inv_cdf

chance = random.Random(4)
assert _normal_dist_inv_cdf(0.5, 3.0, 2.0) == 3.0
assert _normal_dist_inv_cdf(0.975, 0.0, 1.0) == 1.9599639845400536
for _ in range(2000):
    probability = chance.choice([chance.random(), 10 ** chance.uniform(-200, -1)])
    quantile = NormalDist().inv_cdf(probability)
    assert math.isclose(math.erfc(-quantile / math.sqrt(2)) / 2, probability, rel_tol=1e-11)
