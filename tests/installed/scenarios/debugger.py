# Installs: pyte
from _terminal import UP, Terminal
from _user import write

write("program.py", """\
def total(count):
    accumulated = 0
    for number in range(count):
        accumulated += number
        if number == 299_997:
            breakpoint()
    return accumulated

print("total:", total(300_000))
""")

# By then the loop has been compiled.
terminal = Terminal("taipan program.py")
terminal.type("", "-> breakpoint()\n(Pdb)")
terminal.type("p numb\t", "(Pdb) p number")
terminal.type("\r", "299997\n(Pdb)")
terminal.type("accumulated = 1\r", "= 1\n(Pdb)")
terminal.type("next\r", "-> for number in range(count):\n(Pdb)")
terminal.type(f"{UP}\r", "-> accumulated += number\n(Pdb)")
terminal.type("continue\r", "total: 599998")
terminal.leave("")

terminal = Terminal("taipan -m pdb program.py")
terminal.type("", "-> def total(count):\n(Pdb)")
terminal.type("break 4, number == 5\r", "program.py:4\n(Pdb)")
terminal.type("continue\r", "-> accumulated += number\n(Pdb)")
terminal.type("p accumulated\r", "10\n(Pdb)")
terminal.leave("quit\r")
