"""The pool of interpreters is offered unless the program has blocked the module that it needs."""
import subprocess
import sys

ASK = "import concurrent.futures as futures; print(hasattr(futures, 'InterpreterPoolExecutor'))"
for prelude, expected in ("", "True\n"), ("import sys; sys.modules['_interpreters'] = None\n", "False\n"):
    assert subprocess.check_output([sys.executable, "-c", prelude + ASK], text=True) == expected
