def contents():
    with open("file", "rb") as file:
        return file.read()


# A byte order mark is written once, even across an append.
for encoding in ("utf-8-sig", "utf-16"):
    for mode, text in ("w", "one"), ("a", "two"):
        with open("file", mode, encoding=encoding) as file:
            file.write(text)
    assert contents() == "onetwo".encode(encoding)

with open("file", "wb") as file:
    file.write(b"ok \xff \xe2\x82")
with open("file", errors="replace", encoding="utf8") as file:
    assert file.read(100) == "ok \ufffd \ufffd"
with open("file", encoding="latin-1") as file:
    assert file.read() == "ok ÿ â\x82"
with open("file", encoding="utf-8") as file:
    try:
        file.read()
    except UnicodeDecodeError as error:
        assert (error.start, error.reason) == (3, "invalid start byte")
    else:
        raise AssertionError
