"""A file's name and mode are in its __dict__, and a subclass that says how can be pickled with any protocol."""

import io
import os
import pickle

with open(os.devnull, encoding="utf-8") as file:
    raw = file.buffer.raw
    assert (vars(file), vars(file.buffer), vars(raw)) == ({"mode": "r"}, {}, {"name": os.devnull})
    vars(raw)["name"] = "first"
    assert file.name == "first"
    raw.name = "second"
    assert vars(raw) == {"name": "second"}
    del file.mode
    assert not hasattr(file, "mode") and vars(file) == {}


class Text(io.TextIOWrapper):
    def __getstate__(self):
        return self.buffer.getvalue()

    def __setstate__(self, state):
        self.__init__(io.BytesIO(state), "ascii")


text = Text(io.BytesIO(b"data"), "ascii")
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    assert pickle.loads(pickle.dumps(text, protocol)).read() == "data"
