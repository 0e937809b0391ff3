import sys


def assign(name, value):
    sys._getframe(1).f_locals[name] = value


def run():
    plain, captured = [1], 2
    assign("plain", 10)
    assign("captured", 20)
    assign("extra", 30)
    return plain, (lambda: captured)(), locals()["extra"]


for _ in range(2000):
    assert run() == (10, 20, 30)
