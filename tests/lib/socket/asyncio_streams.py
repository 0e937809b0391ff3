import asyncio


async def shout(reader, writer):
    writer.write(await asyncio.to_thread(bytes.upper, await reader.readline()))
    writer.close()


async def main():
    async with await asyncio.start_unix_server(shout, "address"):
        reader, writer = await asyncio.open_unix_connection("address")
        writer.write(b"quiet\n")
        assert await reader.read() == b"QUIET\n"
        writer.close()
    child = await asyncio.create_subprocess_exec("cat", stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE)
    assert await child.communicate(b"echo") == (b"echo", None)


asyncio.run(main())
