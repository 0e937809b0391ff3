"""On random operands and contexts, the native module gives the results and flags of the one in Python."""

import _decimal
import _pydecimal
import random

random = random.Random(7)
UNARY = "abs exp ln log10 minus next_minus next_plus normalize sqrt logb to_integral_exact to_eng_string".split()
BINARY = """add subtract multiply divide divide_int remainder remainder_near quantize compare compare_total max min_mag
next_toward""".split()
ROUNDINGS = sorted(name for name in dir(_decimal) if name.startswith("ROUND_"))


def operand():
    if random.random() < 0.08:
        return random.choice(["NaN", "-sNaN7", "Inf", "-Inf", "0", "-0E+3", "1", "1.00"])
    digits = random.choices(
        random.choice(["0123456789", "09", "05"]), k=random.choice([1, 3, 19, 20, 38, 39, 45, 64, 90])
    )
    return f"{random.choice('+-')}{''.join(digits)}e{random.randint(-50, 10)}"


def outcome(module, settings, name, operands):
    context = module.Context(**settings, traps=[])
    result = getattr(context, name)(*map(module.Decimal, operands))
    return str(result), {signal.__name__ for signal, is_set in context.flags.items() if is_set}


for _ in range(1200):
    settings = dict(prec=random.choice([1, 7, 28, 40, 48]), rounding=random.choice(ROUNDINGS), Emax=60, Emin=-60)
    settings["clamp"] = random.randrange(2)
    name = random.choice(UNARY + BINARY * 3)
    operands = [operand() for _ in range(1 if name in UNARY else 2)]
    native, reference = (outcome(module, settings, name, operands) for module in (_decimal, _pydecimal))
    assert native == reference, (name, operands, settings, native, reference)

for _ in range(300):
    text = operand()
    spec = "".join(map(random.choice, (["", "*^", "+0"], ["20"], ["", ",", "_"], ["", ".0", ".4"], "eEfg%")))
    assert format(_decimal.Decimal(text), spec) == format(_pydecimal.Decimal(text), spec), (text, spec)
    if "N" not in text:
        assert hash(_decimal.Decimal(text)) == hash(_pydecimal.Decimal(text)), text
        assert float(_decimal.Decimal(text)) == float(text), text
