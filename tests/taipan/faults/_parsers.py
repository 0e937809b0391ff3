"""The fuzz targets. Each takes any bytes, and raises only if it has found a fault.

`fuzz/run` drives them by coverage, and `parsers.py` by seeded mutation.
"""

import _sre
import _string
import array
import ast
import codecs
import collections
import encodings
import io
import json
import marshal
import os
import pickle
import pkgutil
import re
import resource
import struct
import tokenize
import warnings
from _intrinsics import Manifest
from pathlib import Path

ROOT = Path(__file__).parents[3]
TARGETS = {}
FAILED = object()


def target(seeds):
    """Registers a target, with a function that gives the inputs to start from."""
    return lambda function: TARGETS.setdefault(function.__name__.removesuffix("_target"), (function, seeds))


def attempt(errors, function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (RecursionError, MemoryError):
        return FAILED
    except errors:
        return FAILED


def text_of(data):
    return data.decode(errors="surrogateescape")


def encoded(texts):
    return [text.encode() for text in texts]


def pieces(paths, starts):
    """Cuts files before each line that `starts` matches, and keeps the short pieces."""
    parts = (part for path in sorted(paths) for part in re.split(b"(?m)^(?=" + starts + b")", path.read_bytes()))
    return [part for part in parts if 0 < len(part) < 600]


def samples():
    loop = [2**70, -1, 1.5, "é😀", "plain", b"x", None, True, (), (1, "a"), {1: frozenset("ab")}, {2}, bytes(300)]
    loop.append(loop)
    return [*loop[:-1], loop]


@target(lambda: pieces(ROOT.glob("tests/lang/*/*.py"), rb"def |class |async |try:|match |with |for "))
def source_target(data):
    errors = SyntaxError, ValueError
    for mode in "eval", "single":
        attempt(errors, compile, data, "fuzz", mode)
    attempt((*errors, tokenize.TokenError), list, tokenize.tokenize(io.BytesIO(data).readline))
    if (code := attempt(errors, compile, data, "fuzz", "exec")) is not FAILED:
        from_tree = attempt((), lambda: compile(ast.parse(data), "fuzz", "exec"))
        assert from_tree is FAILED or from_tree.co_code == code.co_code == marshal.loads(marshal.dumps(code)).co_code


def marshal_seeds():
    values = [*samples(), 2j, attempt.__code__, pieces.__code__]
    return [marshal.dumps(value, version) for value in values for version in (3, 5)] + [marshal.dumps([1.5, 2j], 1)]


@target(marshal_seeds)
def marshal_target(data):
    value = attempt((EOFError, ValueError, TypeError, SystemError, OverflowError), marshal.loads, data)
    if isinstance(value, type(attempt.__code__)):
        for inspect in hash, repr, lambda it: list(it.co_lines()), lambda it: list(it.co_positions()):
            attempt((TypeError, ValueError), inspect, value)
        attempt((ValueError, SystemError), getattr, value, "co_code")
    attempt(ValueError, marshal.dumps, value)


class Plain:
    def __init__(self, *arguments, **keywords):
        self.arguments = arguments

    def __getnewargs_ex__(self):
        return (1,), {"a": 2}


class Unpickler(pickle.Unpickler):
    """Knows only classes that do nothing to the system."""

    CLASSES = {kind.__name__: kind for kind in (set, frozenset, complex, collections.OrderedDict, collections.deque)}

    def find_class(self, module, name):
        return self.CLASSES.get(name, Plain)

    def persistent_load(self, key):
        return key


def pickle_seeds():
    values = [*samples(), Plain(1), bytearray(b"ab"), collections.OrderedDict(a=1), collections.deque([1]), 2j]
    return [pickle.dumps(value, protocol) for value in values for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]


@target(pickle_seeds)
def pickle_target(data):
    errors = pickle.PickleError, EOFError, ValueError, TypeError, AttributeError, LookupError, OverflowError
    value = attempt((*errors, RuntimeError), Unpickler(io.BytesIO(data), buffers=[b"a"]).load)
    attempt((*errors, RuntimeError), pickle.dumps, value)


PATTERNS = [
    r"(a)|(?P<b>b*)c", r"^\w+\s*?[^\d.]{2,3}$", r"(?i)[a-fé]+ſ\b", r"(a+)(?(1)b|c)\1", r"(?<=a)b(?!c)(?=.)", r"(?>a*)b++",
    r"(?:ab|a)*?c", r"(?ms)^.*?$", r"abc", r"(?a)\B\W", r"[Ā-Ȁ😀x-z13579]", r"((a)|b){1,2}\Z", r"(?i)(a)\1",
]
SUBJECTS = "", "aabc", "Ab 1é\nſ", "😀ab", b"abcab"


def regex_seeds():
    """Code with the width of each word cut to two bytes, so that a mutation more often gives a small number."""
    for pattern in PATTERNS:
        parsed = re._parser.parse(pattern)
        yield array.array("h", [word if word < 1 << 15 else -1 for word in re._compiler._code(parsed, 0)]).tobytes()


@target(lambda: list(regex_seeds()))
def regex_target(data):
    code = [word & 0xFFFF_FFFF for word in array.array("h", data[: len(data) & ~1])]
    pattern = attempt(RuntimeError, _sre.compile, None, 0, code, 3, {}, ())
    # A repeat that must match nothing billions of times is only slow.
    if pattern is FAILED or any(op in REPEATS and least > 8 for op, least in zip(code, code[2:])):
        return
    for subject in SUBJECTS:
        for method in pattern.search, pattern.fullmatch:
            if (match := attempt(RuntimeError, method, subject)) not in (None, FAILED):
                assert 0 <= match.start() <= len(subject) and 0 <= match.end() <= len(subject)
                match.groups()


@target(lambda: encoded([*PATTERNS, "(?x) a {1,} # b\n | [\\]\\0-\\x7f-] (?#c) \\u00e9", r"(?P<n>a)(?-i:(?P=n))\177"]))
def pattern_target(data):
    """A pattern that the native short cut takes means what it does to `re`'s own compiler."""
    for source in data, text_of(data):
        if (native := _sre._compile_plain(source, 0, re._casefix._EXTRA_CASES)) is None:
            continue
        with warnings.catch_warnings(action="error"):
            usual = re._compiler.compile(re._parser.parse(source))
        assert (native.flags, native.groups, native.groupindex) == (usual.flags, usual.groups, usual.groupindex)
        if len(data) < 40 and not re.search(rb"\d\d", data):
            for subject in SUBJECTS:
                if type(subject) is type(source):
                    assert [it.regs for it in native.finditer(subject)] == [it.regs for it in usual.finditer(subject)]


REPEATS = re._constants.REPEAT, re._constants.POSSESSIVE_REPEAT
SLOW_DECODER = json.JSONDecoder()
SLOW_DECODER.parse_string = json.decoder.py_scanstring
SLOW_DECODER.scan_once = json.scanner.py_make_scanner(SLOW_DECODER)
DOCUMENTS = ['{"a": [1, -2.5e3, null, true], "é": {}}', '"\\ud83d\\ude00\\n\\u00e9😀"', "[NaN, -Infinity, 123456789012345678901]"]


@target(lambda: encoded(DOCUMENTS))
def json_target(data):
    if (value := attempt(ValueError, json.loads, text_of(data))) is not FAILED:
        shown = attempt((), repr, value)
        assert attempt((), lambda: repr(SLOW_DECODER.decode(text_of(data)))) in (shown, FAILED)
        assert attempt((), lambda: repr(json.loads(json.dumps(value, ensure_ascii=False)))) in (shown, FAILED)


@target(lambda: [b"<2i3s?", b"@bxhlqnNP", b">5pefd", b"!BHILQ 2c", b"=0s0p FD"])
def struct_target(data):
    layout = attempt(struct.error, struct.Struct, data)
    if layout is not FAILED and layout.size < 4096:
        values = layout.unpack((data * layout.size)[: layout.size])
        assert len(layout.pack(*values)) == layout.size
        attempt((struct.error, OverflowError), layout.pack, *reversed(values))
    attempt((TypeError, ValueError), lambda: memoryview(bytes(16)).cast(text_of(data)).tolist())


FORMATS = ["*^+#012,.3f", "z_.4_e", "{0!r:>{1}} {a[0].real}{{", "%(a)s %%", "%-5.2f%#x%c", "%*.*r", "é<9.2s", "#_b", "n"]
FORMATTED = 0, -255, 10**25, 1.5, -0.0, 1e22, float("nan"), 1 - 2j, "é😀", True


@target(lambda: encoded(FORMATS))
def format_target(data):
    text, errors = text_of(data), (ValueError, TypeError, LookupError, AttributeError, OverflowError)
    # A width of millions is only slow.
    if any(10**4 < int(digits) < 2**31 + 2**30 for digits in re.findall(r"\d+", text)):
        return
    for value in FORMATTED:
        attempt(errors, format, value, text)
    attempt(errors, text.format, 1.5, 7, "x", a=[2j])
    attempt(errors, lambda: list(_string.formatter_parser(text)))
    for arguments in (), 3, (1.5, 255, 65), (4, 2, b"abc"), {"a": 1, b"a": b"b"}:
        attempt(errors, text.__mod__, arguments)
        attempt(errors, data.__mod__, arguments)


def is_text_codec(name):
    return attempt((LookupError, UnicodeError), "a".encode, name) is not FAILED


NOT_OURS = {"aliases", "idna", "punycode", "mbcs", "oem"}
CODECS = [it.name for it in pkgutil.iter_modules(encodings.__path__) if re.match(r"(?!cp\d{3,4}$|iso8|mac|_)|cp9[345]", it.name)]
CODECS = sorted(set(CODECS) - NOT_OURS)
HANDLERS = "strict ignore replace backslashreplace surrogateescape surrogatepass xmlcharrefreplace namereplace".split()


def codec_seeds():
    text = "a+\\é€Ж日本語한글か゚~😀\n"
    usable = ((index, name) for index, name in enumerate(CODECS) if is_text_codec(name))
    return [bytes([index, index, 3]) + text.encode(name, "replace") for index, name in usable]


@target(codec_seeds)
def codecs_target(data):
    """The first bytes choose the codec, the error handler, and where to cut the rest in two."""
    name, handler, cut = data[:3].ljust(3)
    name, handler, data = CODECS[name % len(CODECS)], HANDLERS[handler % len(HANDLERS)], data[3:]
    if not is_text_codec(name):
        return
    errors = UnicodeError, TypeError
    text = attempt(errors, data.decode, name, handler)
    decoder = codecs.getincrementaldecoder(name)(handler)
    attempt(errors, lambda: decoder.decode(data[:cut]) + decoder.decode(data[cut:], True))
    for text in text_of(data), "" if text is FAILED else text:
        attempt(errors, text.encode, name, handler)
        encoder = codecs.getincrementalencoder(name)(handler)
        attempt(errors, lambda: encoder.encode(text[:cut]) + encoder.encode(text[cut:], True))


def manifest_seeds():
    whole = [path.read_bytes() for path in sorted(ROOT.glob("examples/intrinsics/*/*.yaml"))]
    return whole + [path.read_bytes()[:1500].rpartition(b"\n")[0] for path in sorted(ROOT.glob("intrinsics/*.yaml"))]


@target(manifest_seeds)
def manifest_target(data):
    for is_strict in False, True:
        if (manifest := attempt(ValueError, Manifest, "fuzz.yaml", data, is_strict)) is not FAILED:
            assert len(manifest.records()) == len(manifest.spaces())


def set_up():
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def prepare():
    """Writes the seeds of the target that the environment names, and returns it."""
    function, seeds = TARGETS[os.environ["FUZZ_TARGET"]]
    corpus = Path(os.environ["FUZZ_CORPUS"])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    set_up()
    return function
