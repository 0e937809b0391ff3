import fcntl
import os
import termios
import tty

master, slave = os.openpty()
termios.tcsetwinsize(slave, (24, 100))
assert os.get_terminal_size(slave) == (100, 24)
assert fcntl.ioctl(master, termios.TIOCGWINSZ, bytes(8))[:4] == b"\x18\0\x64\0"

tty.setraw(slave)
settings = termios.tcgetattr(slave)
assert not settings[tty.LFLAG] & termios.ECHO and settings[tty.CC][termios.VMIN] == 1

with open(slave, "w") as terminal:
    assert terminal.isatty() and terminal.line_buffering
    terminal.write("line\n")
    assert os.read(master, 10) == b"line\n"
