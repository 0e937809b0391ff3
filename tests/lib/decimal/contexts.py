import contextvars
import copy
import decimal
import pickle
from decimal import Context, Decimal, Inexact, InvalidOperation, getcontext, localcontext
from fractions import Fraction


def raised(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return error
    raise AssertionError(f"no {kind}")


with localcontext(prec=3) as context:
    assert getcontext() is context and str(Decimal(2) / 3) == "0.667" and context.flags[Inexact]
    assert contextvars.Context().run(lambda: getcontext().prec) == 28
    context.traps[Inexact] = True
    assert raised(Inexact, lambda: Decimal(2) / 3).args == ([Inexact],)
assert getcontext().prec == 28 and not getcontext().flags[Inexact]

assert raised(InvalidOperation, Decimal, "1.2.3").args == ([decimal.ConversionSyntax],)
assert Decimal(" 1_000.٥ ") == Fraction(2001, 2) == 1000.5
assert Context(traps=[]).create_decimal("1_0").is_nan()
assert Decimal((1, (0, 4, 2), -1)).as_tuple() == (1, (4, 2), -1)
assert Decimal("-0.75").as_integer_ratio() == (-3, 4)
assert repr(pickle.loads(pickle.dumps(context))) == repr(copy.copy(context)) == repr(context)

# With all the precision there is, exact results are quick and endless ones are refused.
widest = Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
assert str(widest.divide(1, 1024)) == "0.0009765625" and widest.sqrt(144) == 12
assert widest.power(7, 500) == 7**500
raised(MemoryError, widest.divide, 1, 3)

assert str(Decimal(4) ** Decimal("0.5")) == "2.000000000000000000000000000"
assert pow(Decimal("3e5"), 1000, 997) == pow(300_000, 1000, 997)

# A real power is always inexact, so a subnormal one underflows.
tiny = Context(prec=11, Emin=-7, traps=[])
assert str(tiny.power(Decimal("1E-20"), Decimal("0.5"))) == "1.0000000E-10"
assert tiny.flags[decimal.Underflow] and tiny.flags[decimal.Subnormal]
