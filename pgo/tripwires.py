"""Find which functions of an optimised executable a command runs, by filling every one with breakpoints.

A profile cannot tell: it knows nothing of what was inlined, merged with a twin or moved away as cold.
"""

import bisect
import ctypes
import os
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

TRACE_ME, PEEK_USER, POKE_USER, CONTINUE = 0, 3, 6, 7
# Where `rip` is in x86-64's `user_regs_struct`.
INSTRUCTION_POINTER = 16 * 8
BREAKPOINT = b"\xcc"

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


class Function(NamedTuple):
    address: int
    size: int
    symbol: str


def functions_in(executable: Path) -> list[Function]:
    """In order of address, and one for each."""
    table = subprocess.check_output(["nm", "--numeric-sort", "--print-size", executable], text=True)
    rows = [row for row in map(str.split, table.splitlines()) if len(row) == 4 and row[2] in "tT"]
    return list({address: Function(int(address, 16), int(size, 16), name) for address, size, _, name in rows}.values())


def symbols_run(executable: Path, arguments: list[str], environment: dict[str, str]) -> set[str]:
    """The executable must have a fixed address, and the command must start no thread or process."""
    functions, reached = functions_in(executable), set()
    child = subprocess.Popen([executable, *arguments], env=environment, preexec_fn=lambda: ptrace(TRACE_ME, 0, 0, 0))
    os.waitpid(child.pid, 0)
    with open(f"/proc/{child.pid}/mem", "r+b", buffering=0) as memory:
        code = {function: os.pread(memory.fileno(), function.size, function.address) for function in functions}
        for function in functions:
            os.pwrite(memory.fileno(), BREAKPOINT * function.size, function.address)
        while True:
            ptrace(CONTINUE, child.pid, 0, 0)
            _, status = os.waitpid(child.pid, 0)
            if not os.WIFSTOPPED(status) or os.WSTOPSIG(status) != signal.SIGTRAP:
                break
            address = ptrace(PEEK_USER, child.pid, INSTRUCTION_POINTER, 0) - len(BREAKPOINT)
            function = functions[bisect.bisect(functions, address, key=lambda it: it.address) - 1]
            reached.add(function.symbol)
            os.pwrite(memory.fileno(), code[function], function.address)
            ptrace(POKE_USER, child.pid, INSTRUCTION_POINTER, address)
    if status != 0:
        child.kill()
        raise ChildProcessError(f"{executable} ended with the status {status:#x}")
    return reached
