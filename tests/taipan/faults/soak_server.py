"""An asyncio HTTP server on loopback answers every request rightly, in flat memory.

    taipan soak_server.py [REQUESTS]
"""

import asyncio
import json

from _soak import soak

CLIENTS, REQUESTS_PER_CONNECTION = 10, 100


async def receive(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = dict(line.lower().split(": ") for line in lines)
    return first.split(), json.loads(await reader.readexactly(int(headers["content-length"])))


async def send(writer, first, document):
    body = json.dumps(document).encode()
    writer.write(f"{first}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
    await writer.drain()


async def serve(reader, writer):
    try:
        while True:
            (_, path, _), document = await receive(reader)
            try:
                await send(writer, "HTTP/1.1 200 OK", {"path": path, "quotient": 1000 / document["divisor"]})
            except ZeroDivisionError as error:
                await send(writer, "HTTP/1.1 400 Bad Request", str(error))
    except asyncio.IncompleteReadError:
        writer.close()


async def ask(address, count):
    for first in range(0, count, REQUESTS_PER_CONNECTION):
        reader, writer = await asyncio.open_connection(*address)
        for number in range(first, min(first + REQUESTS_PER_CONNECTION, count)):
            await send(writer, f"POST /{number} HTTP/1.1", {"divisor": (divisor := number % 17)})
            (_, status, *_), answer = await receive(reader)
            expected = ("200", {"path": f"/{number}", "quotient": 1000 / divisor}) if divisor else ("400", "division by zero")
            assert (status, answer) == expected
        writer.write_eof()
        assert await reader.read() == b""
        writer.close()
        await writer.wait_closed()


async def ask_together(count):
    await asyncio.gather(*(ask(server.sockets[0].getsockname(), count // CLIENTS) for _ in range(CLIENTS)))


with asyncio.Runner() as runner:
    server = runner.run(asyncio.start_server(serve, "127.0.0.1", 0))
    soak(lambda count: runner.run(ask_together(count)), 1000)
    server.close()
