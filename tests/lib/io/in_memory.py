import io
import random

rng = random.Random(3)
for stream, empty, zero, letters in (io.BytesIO(), b"", b"\0", [b"a", b"\n"]), (io.StringIO(), "", "\0", "a\né€😀"):
    model = empty
    for _ in range(500):
        at = stream.seek(rng.choice([len(model), rng.randrange(len(model) + 3)]))
        match rng.randrange(4):
            case 0 | 1:
                data = empty.join(rng.choices(letters, k=rng.randrange(1, 6)))
                assert stream.write(data) == len(data)
                model = model[:at].ljust(at, zero) + data + model[at + len(data) :]
            case 2:
                assert stream.read(4) == model[at : at + 4]
            case 3 if rng.random() < 0.2:
                stream.truncate()
                model = model[:at]
        assert stream.getvalue() == model

# The initial bytes are never changed, and a view pins the size.
original = b"abc" * 2
stream = io.BytesIO(original)
with stream.getbuffer() as view:
    view[0] = ord("x")
    stream.seek(1)
    assert stream.readinto(view) == 5
    try:
        stream.write(b"more")
    except BufferError:
        pass
    else:
        raise AssertionError
assert (original, stream.getvalue()) == (b"abcabc", b"bcabcc")
