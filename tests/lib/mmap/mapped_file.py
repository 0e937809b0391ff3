import mmap

with open("file", "w+b") as file:
    file.write(b"one\ntwo\n")
    file.flush()
    with mmap.mmap(file.fileno(), 0) as data:
        assert (data.readline(), data.find(b"o"), data[0], data[::4], next(iter(data))) == (b"one\n", 6, 111, b"ot", b"o")
        with memoryview(data) as view:
            data[1:5] = view[:4]
            try:
                data.close()
            except BufferError:
                pass
        data.resize(10)
        data.seek(-2, 2)
        data.write(b"!!")
    file.seek(0)
    assert file.read() == b"oone\nwo\n!!"

    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            data[0] = 0
        except TypeError as error:
            assert str(error) == "mmap can't modify a readonly memory map."
        else:
            raise AssertionError
