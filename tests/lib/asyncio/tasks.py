import asyncio
import contextvars
import gc
import random
import weakref

variable = contextvars.ContextVar("variable", default=0)


async def double(number):
    variable.set(number)
    await asyncio.sleep(0)
    return variable.get() * 2


async def results():
    assert await asyncio.gather(*map(double, range(50))) == list(range(0, 100, 2))
    assert variable.get() == 0


async def cancellation():
    task = asyncio.create_task(asyncio.sleep(60), name=7)
    await asyncio.sleep(0)
    assert task.get_name() == "7" and task.cancel("enough") and task.cancelling() == 1
    try:
        await task
    except asyncio.CancelledError as error:
        assert error.args == ("enough",)
    assert task.cancelled() and not task.cancel()


async def eager():
    async def at_once():
        return asyncio.current_task()

    outer = asyncio.current_task()
    task = asyncio.Task(at_once(), eager_start=True)
    assert task.result() is task and task.get_coro() is None and asyncio.current_task() is outer


async def registry():
    rng, loop = random.Random(1), asyncio.get_running_loop()

    async def wait(gate):
        await gate

    waiting = {}
    for _ in range(300):
        if waiting and rng.random() < 0.45:
            waiting.pop(rng.choice(list(waiting))).set_result(None)
        else:
            gate = loop.create_future()
            waiting[asyncio.create_task(wait(gate))] = gate
        await asyncio.sleep(0)
        assert asyncio.all_tasks() == {asyncio.current_task(), *waiting}


async def abandonment():
    loop, messages = asyncio.get_running_loop(), []
    loop.set_exception_handler(lambda _, context: messages.append(context["message"]))

    async def forever():
        await loop.create_future()

    task = weakref.ref(asyncio.create_task(forever()))
    await asyncio.sleep(0)
    gc.collect()
    assert task() is None and len(asyncio.all_tasks()) == 1
    assert messages == ["Task was destroyed but it is pending!"]


async def bad_yield():
    class Wrong:
        def __await__(self):
            yield 3

    try:
        await Wrong()
    except RuntimeError as error:
        assert str(error) == "Task got bad yield: 3"
    else:
        raise AssertionError


for check in results, cancellation, eager, registry, abandonment, bad_yield:
    asyncio.run(check())
