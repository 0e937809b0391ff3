import os.path
import random


def reference(path):
    slashes = len(path) - len(path.lstrip("/"))
    root, kept = "/" * (slashes if slashes < 3 else 1), []
    for part in path.split("/"):
        if part == ".." and (root or kept and kept[-1] != ".."):
            del kept[-1:]
        elif part not in ("", "."):
            kept.append(part)
    return root + "/".join(kept) or "."


rng = random.Random(4)
for _ in range(2000):
    path = "".join(rng.choices("//..a€", k=rng.randrange(12)))
    assert os.path.normpath(path) == reference(path), path
    assert os.path.normpath(path.encode()) == reference(path).encode()
    assert "".join(os.path.splitroot(path)) == path
