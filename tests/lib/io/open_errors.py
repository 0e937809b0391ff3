def fails(error, message, *args, **keywords):
    try:
        open(*args, **keywords)
    except error as caught:
        assert str(caught) == message, caught
    else:
        raise AssertionError(args)


fails(FileNotFoundError, "[Errno 2] No such file or directory: 'absent'", "absent")
fails(IsADirectoryError, "[Errno 21] Is a directory: '.'", ".")
fails(OSError, "[Errno 9] Bad file descriptor", 999)
fails(ValueError, "embedded null byte", "a\0b")
fails(ValueError, "invalid mode: 'rr'", "file", "rr")
fails(ValueError, "must have exactly one of create/read/write/append mode", "file", "rw")
fails(ValueError, "binary mode doesn't take an encoding argument", "file", "wb", encoding="utf-8")
fails(ValueError, "can't have unbuffered text I/O", "file", "w", 0)
fails(ValueError, "illegal newline value: x", "file", "w", newline="x")
fails(LookupError, "unknown encoding: nonesuch", "file", "w", encoding="nonesuch")
fails(TypeError, "expected str, bytes or os.PathLike object, not NoneType", None)
