"""Where libraries are found, and how packages and spaces are bound."""
import os
import pickle
import sys

import taipan.intrinsics
from _library import FOLDER, build, load, message, record, write

(FOLDER / "shipped/lib").mkdir(parents=True)
build("int one(void) { return 1; } int two(void) { return 2; } int variable; __thread int own;", "shipped/lib/libtest.so")
ONE, TWO, ABSENT = [record(name, "i32", []) for name in ("one", "two", "absent")]

# A library is never taken from the current folder.
os.chdir(FOLDER / "shipped/lib")
assert "libtest.so: cannot open" in message(ImportError, load, [ONE])
assert "cannot open" in message(ImportError, load, [ONE], library="./libtest.so")
assert load([ONE], library="shipped/lib/libtest.so").one() == load([ONE], path="shipped/lib/beside.yaml").one() == 1
assert taipan.intrinsics.load("beside.yaml").one() == 1
assert "absent.yaml" in message(FileNotFoundError, taipan.intrinsics.load, "absent.yaml")

text = message(ImportError, load, [ONE, ABSENT, record("variable", "i32", []), record("own", "i32", [])], path="shipped/lib/a.yaml")
assert all(part in text for part in ["3 problems", "a.yaml:4:10", "`absent` is not in the library", "`own` is a variable"]), text

write([ONE, TWO + "space: more", ABSENT + "space: broken"], "lib/libtest.so", "shipped/fast.yaml")
write([ONE, ABSENT], "lib/libtest.so", "shipped/faulty.yaml")
(FOLDER / "shipped/__init__.py").write_text("import taipan.intrinsics\ntaipan.intrinsics.load('fast.yaml', package=__name__)")
sys.path.append(str(FOLDER))
import shipped
from shipped.fast import one

assert one() == 1 and pickle.loads(pickle.dumps(one)) is one and "shipped.fast.more" not in sys.modules
assert "it is in the space 'more'" in message(AttributeError, getattr, shipped.fast, "two")
from shipped.fast.more import two

assert two() == 2 and shipped.fast.more.two is two and {"one", "more", "broken"} <= set(dir(shipped.fast))
assert "`absent` is not" in message(ImportError, __import__, "shipped.fast.broken")
assert "No module" in message(ModuleNotFoundError, __import__, "shipped.fast.other")
assert "`absent` is not" in message(ImportError, taipan.intrinsics.load, "faulty.yaml", package="shipped")
assert not {"shipped.fast.broken", "shipped.faulty"} & set(sys.modules) and not hasattr(shipped, "faulty")

alone = taipan.intrinsics.load(FOLDER / "shipped/fast.yaml")
assert "more" not in vars(alone) and alone.more.two() == 2 and "fast" not in sys.modules
