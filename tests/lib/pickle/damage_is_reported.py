import pickle

ring = ([], {"key": 2**70}, {1.5}, "text", b"bytes")
ring[0].append(ring)
for protocol in range(6):
    data = pickle.dumps(ring, protocol)
    copy = pickle.loads(data)
    assert copy[0][0] is copy and copy[1:] == ring[1:]
    for length in range(len(data)):
        try:
            pickle.loads(data[:length])
        except (pickle.UnpicklingError, EOFError):
            continue
        raise AssertionError((protocol, length))

for data, expected in [
    (b"0.", "unpickling stack underflow"),
    (b"N(\x85.", "unexpected MARK found"),
    (b"]e.", "could not find MARK"),
    (b"}(Nu.", "odd number of items for SETITEMS"),
    (b"h\x07.", "Memo value not found at index 7"),
    (b"\xff", r"invalid load key, '\xff'."),
    (b"\x8e" + (2**62).to_bytes(8, "little"), None),
]:
    try:
        pickle.loads(data)
    except (pickle.UnpicklingError, MemoryError) as error:
        assert expected in (None, str(error))
    else:
        raise AssertionError(data)

try:
    pickle.dumps({"key": [0, lambda: 0]})
except pickle.PicklingError as error:
    assert error.__notes__ == ["when serializing list item 1", "when serializing dict item 'key'"]
else:
    raise AssertionError("a lambda was pickled")
