"""The functions on strings agree with str's methods, for text of every width."""

import ctypes as c
import random

api, obj, size = c.pythonapi, c.py_object, c.c_ssize_t
for name in ["Find", "Count", "Tailmatch"]:
    getattr(api, f"PyUnicode_{name}").restype = size
for name in ["_Substring", "_DecodeUTF8Stateful", "_FromKindAndData", "Writer_Finish"]:
    getattr(api, f"PyUnicode{name}").restype = obj
api.PyUnicodeWriter_Create.restype = c.c_void_p
rng = random.Random(11)


def sample(longest):
    return "".join(rng.choices("abé€😀"[: rng.randint(1, 5)], k=rng.randint(0, longest)))


for _ in range(400):
    text, part, start, stop = sample(8), sample(2), rng.randint(-10, 10), rng.randint(-10, 10)
    window = obj(text), obj(part), size(start), size(stop)
    assert api.PyUnicode_Find(*window, 1) == text.find(part, start, stop)
    assert api.PyUnicode_Find(*window, -1) == text.rfind(part, start, stop)
    assert api.PyUnicode_Count(*window) == text.count(part, start, stop)
    assert api.PyUnicode_Tailmatch(*window, 1) == text.endswith(part, start, stop)
    assert api.PyUnicode_Compare(obj(text), obj(part)) == (text > part) - (text < part)
    assert api.PyUnicode_Substring(obj(text), size(abs(start)), size(abs(stop))) == text[abs(start) : abs(stop)]
    assert api.PyUnicode_FromKindAndData(4, text.encode("utf-32-le"), size(len(text))) == text

    cut, consumed = text.encode()[: abs(stop)], size()
    decoded = api.PyUnicode_DecodeUTF8Stateful(cut, size(len(cut)), None, c.byref(consumed))
    assert decoded == cut.decode(errors="ignore") and consumed.value == len(decoded.encode())

for _ in range(60):
    writer, parts = c.c_void_p(api.PyUnicodeWriter_Create(size(rng.randrange(40)))), [sample(30) for _ in range(6)]
    for utf8, whole in zip(parts[::2], parts[1::2], strict=True):
        api.PyUnicodeWriter_WriteUTF8(writer, utf8.encode(), size(-1))
        api.PyUnicodeWriter_WriteStr(writer, obj(whole))
    assert api.PyUnicodeWriter_Finish(writer) == "".join(parts)
