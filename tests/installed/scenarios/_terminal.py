"""A program in a pseudo-terminal, whose screen pyte draws."""

import os
import select
import shlex
import subprocess
import termios
import time

import pyte

UP, LEFT, HOME, BACKSPACE = "\x1bOA", "\x1bOD", "\x01", "\x7f"
INTERRUPT, END_OF_FILE, SEARCH = "\x03", "\x04", "\x12"


class Terminal:
    def __init__(self, command):
        self.keyboard, device = os.openpty()
        termios.tcsetwinsize(device, (100, 100))
        self.screen = pyte.Screen(100, 100)
        self.screen.write_process_input = self.type
        self.stream = pyte.ByteStream(self.screen)
        arguments = ["setsid", "--ctty", *shlex.split(command)]
        self.process = subprocess.Popen(arguments, stdin=device, stdout=device, stderr=device)

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_until(self, is_done, what):
        deadline = time.monotonic() + 60
        while not is_done():
            assert time.monotonic() < deadline, f"still waiting for {what!r}:\n{self.text()}"
            if select.select([self.keyboard], [], [], 0.25)[0]:
                self.stream.feed(os.read(self.keyboard, 65536))

    def type(self, keys, until=None):
        """Types, and waits until the text on the screen ends with `until`."""
        os.write(self.keyboard, keys.encode())
        if until:
            self.wait_until(lambda: self.text().endswith(until), until)

    def colour(self, word):
        """The colour of the last `word` on the screen."""
        row = max(row for row, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[row][self.screen.display[row].rindex(word)].fg

    def leave(self, keys):
        self.type(keys)
        self.wait_until(lambda: self.process.poll() is not None, "the end")
        assert self.process.returncode == 0, self.text()
