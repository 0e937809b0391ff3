x = "global"


def comprehension_variables_stay_inside():
    x = "outer"
    getters = [lambda: x for x in range(2)]
    try:
        [1 / x for x in (1, 0)]
    except ZeroDivisionError:
        pass
    return x, [get() for get in getters], [last := y for y in "ab"], last


assert comprehension_variables_stay_inside() == ("outer", [1, 1], ["a", "b"], "b")


class Holder:
    x = "class"
    seen = [x for _ in range(1)]
    __private = 1
    always: x
    if not seen:
        never: int

    def method[T](self, a: x, b: T):
        self.attribute = __class__
        return self.__private


assert Holder.seen == ["global"] and not hasattr(Holder, "_")
assert Holder().method(0, 0) == Holder._Holder__private == 1
assert Holder.__annotations__ == {"always": "class"}
assert Holder.method.__annotations__ == {"a": "class", "b": Holder.method.__type_params__[0]}
assert Holder.__static_attributes__ == ("attribute",)


class Clash:
    __classdict__: int


assert Clash.__annotations__ == {"__classdict__": int}


def documented():
    """First.

        Indented.
    Last.
  """


assert documented.__doc__ == "First.\n\n    Indented.\nLast.\n"
