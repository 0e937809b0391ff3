"""However a string is made, it gets the least width, so it equals and hashes like any other with the same text."""

for wide in "é", "Ж", "😀", "\ud800":
    padded = f"{wide}plain{wide}"
    for made in (
        padded[1:-1],
        padded.strip(wide),
        padded.replace(wide, ""),
        padded.split(wide)[1],
        padded.partition(wide)[2].removesuffix(wide),
        padded.translate({ord(wide): None}),
        f"{padded[1:]:.5}",
        "%.5s" % padded[1:],
        wide.join(["plain"]),
        "plain" + wide * 0,
        "plain".center(5, wide),
        wide.join("plain")[::2],
    ):
        assert made == "plain" and hash(made) == hash("plain") and made.isascii(), (wide, made)

assert "\x61\x00" != "\u0061" and "\u0100" != "\x00\x01"
assert sorted(["😀", "\uffff", "z", "é", "Ж"]) == ["z", "é", "Ж", "\uffff", "😀"]
assert "\u0100\u0100\u0100".find("\x01\x01") == -1
