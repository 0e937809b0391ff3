log = []


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        log.append(self.name)


def run():
    Noisy("statement")
    log.append("next")
    assert Noisy("attribute").name and log[-1] == "attribute"
    try:
        [Noisy("unwound"), 1 // 0]
    except ZeroDivisionError:
        log.append("handler")
    for _ in [Noisy("iterated")]:
        _ = None
        break
    log.append("after")


run()
assert log == ["statement", "next", "attribute", "unwound", "handler", "iterated", "after"], log
