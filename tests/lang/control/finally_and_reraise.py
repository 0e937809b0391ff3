import sys


def leave(how):
    log = []
    for _ in range(2):
        try:
            try:
                if how == "raise":
                    raise KeyError(how)
                if how == "break":
                    break
                if how == "continue":
                    continue
                return log
            finally:
                log.append(type(sys.exception()).__name__)
        except KeyError as error:
            log.append(error.__traceback__.tb_lineno)
    return log


assert leave("raise") == ["KeyError", 10] * 2
assert leave("break") == leave("return") == ["NoneType"]
assert leave("continue") == ["NoneType"] * 2
assert sys.exception() is None
