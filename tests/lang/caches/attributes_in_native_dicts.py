"""One instruction reads an attribute wherever it lies in each object's own dict."""

from types import SimpleNamespace


def read(it):
    try:
        return it.wanted
    except AttributeError:
        return None


def error(**attributes):
    made = KeyError()
    vars(made).update(attributes)
    return made


for make in (SimpleNamespace, error):
    emptied = make(other=0, wanted=0)
    del emptied.wanted
    objects = [make(other=0, wanted=1), make(wanted=2, other=0), make(other=0), emptied, make(), make(a=0, b=0, wanted=3)]
    for _ in range(2000):
        assert [read(it) for it in objects] == [1, 2, None, None, None, 3]
