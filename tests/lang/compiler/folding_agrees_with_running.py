import warnings

warnings.simplefilter("ignore")
state = 12345


def pick(items):
    global state
    state = (state * 1103515245 + 12345) % 2**31
    return items[(state >> 8) % len(items)]


def outcome(source, **names):
    try:
        return repr(eval(source, names))
    except Exception as error:
        return type(error)


NUMBERS = ["0", "1", "-1", "7", "-7", "64", "True", "False", "0.0", "-0.0", "2.5", "-1e300", "1e999", "2j", "(1-0j)"]
LARGE = ["9223372036854775807", "-9223372036854775808", "10**30"]
SEQUENCES = ["''", "'aé\\ud800\\U0001f600z'", "b'abcde'", "()", "(1, 2.0, 'x', (3,))"]

for _ in range(1500):
    operator = pick("+ - * / // % ** << >> & | ^".split())
    a = pick(NUMBERS + LARGE + SEQUENCES)
    b = pick(NUMBERS + SEQUENCES + ([] if operator in ("*", "**", "<<") else LARGE))
    assert outcome(f"({a}) {operator} ({b})") == outcome(f"a {operator} b", a=eval(a), b=eval(b)), (a, operator, b)

for _ in range(400):
    sequence = pick(SEQUENCES)
    parts = [pick(["", "0", "1", "2", "4", "9", "True"]) for _ in range(pick([1, 2, 3]))]
    index = ":".join(parts) or "-2"
    assert outcome(f"{sequence}[{index}]") == outcome(f"s[{index}]", s=eval(sequence)), (sequence, index)

for operator in "-", "+", "~", "not ":
    for a in NUMBERS + LARGE + SEQUENCES:
        assert outcome(f"{operator}({a})") == outcome(f"{operator}a", a=eval(a)), (operator, a)

assert repr(eval("[0, 0.0, -0.0, False, 0j, (0,), (0.0,)]")) == "[0, 0.0, -0.0, False, 0j, (0,), (0.0,)]"
