"""wait() ends with the process, though a grandchild still holds its pipe."""
import asyncio
import os


async def main():
    reader, writer = os.pipe()
    script = f"cat <&{reader} & exit 3"
    process = await asyncio.create_subprocess_exec("bash", "-c", script, stdout=-1, pass_fds=[reader])
    assert await asyncio.wait_for(process.wait(), 20) == 3
    os.write(writer, b"late")
    os.close(writer)
    assert await process.stdout.read() == b"late"


asyncio.run(main())
