class Pause:
    def __await__(self):
        return (yield "paused")


async def numbers(log):
    try:
        for _ in range(3):
            yield await Pause()
    finally:
        log.append(await Pause())


async def main(log):
    source = numbers(log)
    async for number in source:
        log.append(number)
        if number == 2:
            break
    await source.aclose()
    return [number async for number in source]


log = []
task = main(log)
assert [task.send(value) for value in (None, 1, 2)] == ["paused"] * 3
try:
    task.send("closed")
except StopIteration as stop:
    assert stop.value == []
assert log == [1, 2, "closed"]
