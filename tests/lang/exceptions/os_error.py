import errno

error = OSError(errno.ENOENT, "gone", "a", None, "b")
assert type(error) is FileNotFoundError
assert error.args == (errno.ENOENT, "gone")
assert str(error) == "[Errno 2] gone: 'a' -> 'b'"
assert error.__reduce__()[1] == (errno.ENOENT, "gone", "a", None, "b")
assert OSError("just text").errno is None
assert OSError(errno.EAGAIN, "later", 5).characters_written == 5
assert not hasattr(error, "characters_written")


class Plain(OSError):
    pass


class OwnArguments(OSError):
    def __init__(self, path, *, code):
        super().__init__(code, "custom", path)


assert type(Plain(errno.ENOENT, "gone")) is Plain
own = OwnArguments("p", code=errno.EPERM)
assert (own.errno, own.filename, own.args) == (errno.EPERM, "p", (errno.EPERM, "custom"))
