"""Runs the programs on standard input, and prints a line of outcomes for each. It imports little, so as to start fast."""
import gc
import marshal
import sys

import _random_prelude


def shown(value):
    """Some programs make an int that is too long to print."""
    try:
        return repr(value)
    except ValueError as error:
        return str(error)


def describe(error, traceback):
    variables = traceback.tb_frame.f_locals
    return f"{shown(error)} at line {traceback.tb_lineno} with {[shown(variables.get(name)) for name in 'abcdisuvwh']}"


def outcome(namespace, arguments):
    try:
        result = namespace["f"](*eval(arguments, namespace))
        text = repr(result if isinstance(result, tuple) else list(result))
    except Exception as error:
        text = describe(error, error.__traceback__.tb_next or error.__traceback__)
    result = None
    gc.collect(0)
    text += shown(namespace["log"])
    namespace["reset"]()
    return text


namespace = vars(_random_prelude)
gc.disable()
for source, calls in marshal.loads(sys.stdin.buffer.read()):
    exec(source, namespace)
    print(*[outcome(namespace, arguments) for arguments in calls], sep="\t", flush=True)
