import subprocess
import sys


def run(*arguments, stdin=""):
    done = subprocess.run([sys.executable, "-I", "-S", *arguments], input=stdin, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


assert run("-c", "import sys; print(sys.argv)", "-x") == (0, "['-c', '-x']\n", "")
assert run("-c", "   if 1:\n    raise SystemExit(259)") == (3, "", "")
assert run("-", stdin="raise SystemExit('gone')") == (1, "", "gone\n")
assert run("-z")[0] == run("/no/such/script.py")[0] == 2
assert run("-OO", "-c", "'doc'; assert 0; print(__doc__)") == (0, "None\n", "")

TYPED = "# note\n\nif 1:\n  x = (1,\n2)\n\nx\n1 +\n_[0]"
assert run("-qi", stdin=TYPED)[:2] == (0, "(1, 2)\n1\n")

FINALISERS = """
import atexit
class Noisy:
    def __del__(self): print(word)
word = 'finalised'
kept = Noisy()
kept.cycle = kept
atexit.register(print, 'second')
atexit.register(print, 'first')
"""
assert run("-c", FINALISERS) == (0, "first\nsecond\nfinalised\n", "")
