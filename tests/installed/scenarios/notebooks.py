# Installs: ipykernel pyte
from _terminal import Terminal
from _user import IS_TAIPAN
from jupyter_client.manager import start_new_kernel

terminal = Terminal("env/bin/ipython --no-confirm-exit")
terminal.type("", "In [1]:")
terminal.type("6 * 7\r", "Out[1]: 42\n\nIn [2]:")
terminal.type("%time 1 / 0\r", "ZeroDivisionError: division by zero\n\nIn [3]:")
terminal.leave("exit\r")

manager, kernel = start_new_kernel(startup_timeout=120)


def cell(source, on_output=lambda: None):
    """Gives the kernel's reply, and what the cell printed."""
    printed = []

    def hear(message):
        if message["msg_type"] == "stream":
            printed.append(message["content"]["text"])
            on_output()

    return kernel.execute_interactive(source, output_hook=hear, timeout=120)["content"], "".join(printed)


assert cell(IS_TAIPAN)[1] == "True\n"
assert cell("import asyncio; print(await asyncio.sleep(0, 42))")[1] == "42\n"
assert cell("print('busy')\nwhile True: pass", manager.interrupt_kernel)[0]["ename"] == "KeyboardInterrupt"
assert any("sleep" in match for match in kernel.complete("asyncio.sle", reply=True, timeout=120)["content"]["matches"])
kernel.stop_channels()
manager.shutdown_kernel()
