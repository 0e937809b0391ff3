import io
import json
import json.scanner
import random

chance = random.Random(1)


def text():
    return "".join(chance.choices('ab "\\/\n\x00\x7f\xe9\u20ac\ud800\U0001f600', k=chance.randrange(20)))


def sample(depth):
    kind = chance.randrange(9 if depth else 6)
    if kind == 6:
        return [sample(depth - 1) for _ in range(chance.randrange(5))]
    if kind == 7:
        return {text(): sample(depth - 1) for _ in range(chance.randrange(5))}
    if kind == 8:
        return {chance.randrange(9): (sample(depth - 1),)}
    return [None, True, text(), chance.getrandbits(chance.randrange(1, 80)) - 9, chance.expovariate(1e-9), -0.0][kind]


class Chunks(list):
    write = list.append


def outcome(decoder, document):
    try:
        return repr(decoder.decode(document))
    except json.JSONDecodeError as error:
        return error.pos >= 0


native, reference = json.JSONDecoder(), json.JSONDecoder()
reference.scan_once = json.scanner.py_make_scanner(reference)
for _ in range(400):
    value = sample(3)
    options = {
        "ensure_ascii": chance.random() < 0.5,
        "indent": chance.choice([None, 0, 2, "\t"]),
        "sort_keys": chance.random() < 0.5,
        "separators": chance.choice([None, (",", ":")]),
    }
    chunks, file = Chunks(), io.StringIO()
    json.dump(value, chunks, **options)
    json.dump(value, file, **options)
    document = json.dumps(value, **options)
    assert document == "".join(chunks) == file.getvalue()
    at = chance.randrange(len(document))
    for given in (document, document[:at], document[:at] + chance.choice('",:]}e-0\\') + document[at + 1 :]):
        assert outcome(native, given) == outcome(reference, given), given
