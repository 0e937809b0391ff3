import threading

freed = []


class Token:
    def __del__(self):
        freed.append(1)


class State(threading.local):
    def __init__(self, start):
        self.count = start


def work():
    state.count += 1
    state.token = Token()
    seen.append(state.count)


state, seen = State(10), []
state.count = 0
for number in range(3):
    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
    assert len(freed) == number + 1
assert seen == [11, 11, 11] and state.__dict__ == {"count": 0}
