for source in ["-" * 100_000 + "1", "1" + "+x" * 200_000, "x" + ".a" * 200_000, "lambda:" * 100_000 + "1"]:
    try:
        compile(source, "<test>", "eval")
    except (MemoryError, RecursionError):
        pass
    else:
        raise AssertionError(source[:20])

assert eval("(" * 200 + "1" + ")" * 200) == 1
