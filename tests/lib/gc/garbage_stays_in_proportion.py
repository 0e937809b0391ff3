"""A small program that turns from building data to making cycles does not pile up many of them."""

alive = most = 0


class Cycle:
    def __init__(self):
        global alive, most
        self.itself = self
        alive += 1
        most = max(most, alive)

    def __del__(self):
        global alive
        alive -= 1


kept = [[] for _ in range(25_000)]
for _ in range(80_000):
    Cycle()
assert most < 30_000, most
