"""Appending may reuse a string's storage, but never where that could be seen."""


def build(pieces):
    text, snapshots, hashes = "", [], {}
    for at, piece in enumerate(pieces):
        text += piece
        if at % 7 == 0:
            snapshots.append((at + 1, text))
        if at % 5 == 0:
            hashes[at + 1] = hash(text), text.encode()
    return text, snapshots, hashes


pieces = ["ab"] * 300 + ["é"] * 50 + ["c", "Ж"] * 50 + ["😀", "d"] * 50
text, snapshots, hashes = build(pieces)
assert text == "".join(pieces)
for count, snapshot in snapshots:
    assert snapshot == "".join(pieces[:count])
for count, remembered in hashes.items():
    prefix = "".join(pieces[:count])
    assert remembered == (hash(prefix), prefix.encode())

text = "xy" * len(pieces)
text += text
assert text == "xy" * 2 * len(pieces)
