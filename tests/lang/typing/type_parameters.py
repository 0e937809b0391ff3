evaluated = []


def noting(value):
    evaluated.append(value)
    return value


type Table[K: noting(int), *Ts, **P = noting([str])] = noting(dict[K, int])

K, Ts, P = Table.__type_params__
assert P.has_default() and not K.has_default() and not evaluated
assert K.__bound__ is K.__bound__ is int and evaluated == [int]
assert P.__default__ == [str] and repr(P.args) == "P.args"
assert Table.__value__[bool] == dict[bool, int]
assert Table.__module__ == __name__
assert tuple[K, *Ts][int, str, bytes] == tuple[int, str, bytes]


class Box[T](dict):
    pass


assert Box.__parameters__ == Box.__type_params__ and Box[int]().__orig_class__ == Box[int]
