"""Parent and child each go on compiling after a fork, whatever the compiler's thread was doing."""
import os


def make(factor):
    namespace = {}
    steps = "".join(f"        total = (total * {factor} + i) % 1009\n" for _ in range(60))
    exec(f"def run(count):\n    total = 0\n    for i in range(count):\n{steps}    return total", namespace)
    return namespace["run"]


def expected(factor, count):
    total = 0
    for i in range(count * 60):
        total = (total * factor + i // 60) % 1009
    return total


for factor in range(2, 8):
    inherited = make(factor)
    inherited(1500)
    pid = os.fork()
    own = factor + (100 if pid else 200)
    is_right = make(own)(2000) == expected(own, 2000) and inherited(2000) == expected(factor, 2000)
    if pid == 0:
        os._exit(not is_right)
    assert is_right and os.waitpid(pid, 0)[1] == 0
