"""A manifest reads the same however it was saved, and each mistake is shown where it is."""
import random

import taipan.intrinsics
from _library import FOLDER, message

PATH = FOLDER / "maths.yaml"
CLEAN = """\
library: libm.so.6
intrinsics:
  - name: ldexp
    description: Naïve.
    signature:
      ret: f64
      args: [f64, i32]
    safe_intrinsic: true
"""


def load(text):
    PATH.write_bytes(text if isinstance(text, bytes) else text.encode())
    return taipan.intrinsics.load(PATH)


def report(text):
    return message(ValueError, load, text)


for saved in [
    CLEAN,
    "\ufeff" + CLEAN,
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", "  # note\n\n").rstrip(),
    CLEAN.replace(" [f64, i32]", "\n      - 'f64'\n      - \"i32\"").replace("true", '"True"'),
    "---\n" + CLEAN + "...\n",
    CLEAN.replace("safe_intrinsic: true", "<<: {safe_intrinsic: yes, name: other}"),
    CLEAN.replace("libm.so.6", "m"),
]:
    module = load(saved)
    assert module.ldexp(3, 2) == 12 and module.ldexp.__doc__ == "ldexp(f64, i32) -> f64\nNaïve.", saved

text = report(CLEAN.replace("i32", "i23").replace("safe_intrinsic: true", "set_flags: [no_dec]\n    descripton: x"))
assert text.startswith(f"{PATH} has 3 problems")
for part in [":7:19", "      args: [f64, i23]", "`i32`?", ":8:17", "did you mean `no_dce`?", ":9:5", "`description`?"]:
    assert part in text, (part, text)
assert report("\ufeff" + CLEAN.replace("i32", "int").replace("\n", "\r\n")) == report(CLEAN.replace("i32", "int"))

for wrong, part in [
    ("", "empty"),
    ("- 1", "a manifest must be a mapping"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    (CLEAN.encode("latin-1"), ":4:20"),
    (CLEAN.replace("      ret", "\tret"), "tab"),
    (CLEAN.replace("library: ", "library:\xa0"), "no-break space"),
    (CLEAN + "---\n" + CLEAN, "a second starts here"),
    (CLEAN + "library: other", "`library` is given twice"),
    (CLEAN.replace("library: libm.so.6\n", ""), "`library` is missing"),
    (CLEAN.replace("[f64, i32]", "f64"), "`args` must be a list"),
    (CLEAN.replace("true", "maybe"), "must be true or false"),
    (CLEAN.replace("ret: f64", "ret: f64*"), "a result cannot be a buffer"),
    (CLEAN.replace("i32", "void"), "cannot be `void`"),
    (CLEAN.replace("i32", ", ".join(["'u8[]'"] * 8)), "at most 16 arguments"),
    (CLEAN + "    method_name: a-b", "cannot be an attribute"),
    (CLEAN + "    method_name: __name__", "reserved"),
    (CLEAN + "    codegen_func: emit", "only for the runtime's own"),
    (CLEAN + "    class_name: float", "no receiver"),
    (CLEAN + "    set_flags: [barrier]\n    clear_flags: [compiler_barrier]", "both set and cleared"),
    (CLEAN + "    set_flags: [can_throw]\n    clear_flags: [runtime_call]", "`can_throw` is set while"),
    (CLEAN + CLEAN.partition("intrinsics:\n")[2], "declared twice"),
    (CLEAN + "  - {name: b, method_name: ldexp, signature: {ret: i8, args: [f64, i32]}}", "already has an overload"),
    (CLEAN + "#" * 2**20, "larger than 1 MiB"),
    ("a: " + "[" * 40 + "]" * 40, "nested more than 32 deep"),
    ("[" * 100_000, "1 problem"),
    ("- " * 100_000, "nested more than 32 deep"),
    ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nested more than 32 deep"),
    ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)), "expand to more than 2 MiB"),
    ("a: &a [*a]", "inside its own anchor"),
    (CLEAN + "".join(f"key{n}: 1\n" for n in range(5000)), "has 5000 problems"),
]:
    assert part in report(wrong), (part, report(wrong)[:2000])

random.seed(5)
for _ in range(1500):
    damaged = list(CLEAN.replace("libm.so.6", "./absent"))
    for _ in range(random.randint(1, 4)):
        at = random.randrange(20, len(damaged))
        damaged[at : at + random.randint(0, 3)] = random.choice([*"\n\t :-[]{}&*!|>'\"#,?é😀\u2028\x1b\u0301", "&a ", "*a", "<<: ", ""])
    assert message((ValueError, ImportError), load, "".join(damaged)).startswith(f"{PATH} has ")
