"""`taipan -m taipan.intrinsics`."""
import ast
import json
import subprocess
import sys
from pathlib import Path

from _library import FOLDER, record, write

ROOT = Path(__file__).parents[3]


def run(*args, status=0):
    done = subprocess.run([sys.executable, "-X", "jit=off", "-m", "taipan.intrinsics", *args], capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done
    return done.stderr if status else done.stdout


HOSTILE = '"""\nimport os # \\ | <b>'
manifest = write(
    [
        record("ldexp", "f64", ["f64", "i32"], f"method_name: scale, safe_intrinsic: true, description: {json.dumps(HOSTILE)}"),
        record("modf", "f64", ["f64", "f64 *"], "method_name: scale, safe_intrinsic: true"),
        record("nan", "f64", ["str?"], "space: odd"),
    ],
    library="libm.so.6",
)
assert run("check", manifest).endswith("3 records, no problems\n")
assert run("check", ROOT / "intrinsics/math.yaml").endswith("no problems\n")
assert "`absent` is not" in run("check", write([record("absent", "u8", [], "space: late")], "libm.so.6", "a.yaml"), status=1)
assert "No such file" in run("check", FOLDER / "absent.yaml", status=1)

first, second, third = json.loads(run("list", "--json", manifest))
assert (first["flags"], first["description"], first["arg_count"]) == (["call", "acc_read", "acc_write"], HOSTILE, 2)
assert (second["args"], second["writes"], third["space"], len(third["flags"])) == (["f64", "f64*"], ["buffer"], "odd", 11)
assert "math.sqrt" in run("list")

(FOLDER / "foreign.yaml").write_text("coretypes: []\nintrinsics:\n- {name: A, method_name: , is_stub: no, signature: {ret: 'U{a,b}'}}")
assert json.loads(run("list", "--json", FOLDER / "foreign.yaml"))[0]["ret"] == "U{a,b}"
assert "unknown key `is_stub`" in run("check", FOLDER / "foreign.yaml", status=1)

assert "inline, by square_root" in run("explain", "math.sqrt")
text = run("explain", "scale", manifest)
assert "dropped if its result is unused" in text and "implied by a pointer that is not `const`" in text and "calls modf" in text
assert "did you mean 'MathSqrt'?" in run("explain", "MathSqr", status=1)

users = json.loads(run("schema"))["anyOf"][0]["properties"]["intrinsics"]["items"]
assert users["required"] == ["name", "signature"] and "codegen_func" not in users["properties"]
assert "const f64*" in users["properties"]["signature"]["properties"]["args"]["items"]["enum"]

functions = [node for node in ast.walk(ast.parse(run("stubs", manifest))) if isinstance(node, ast.FunctionDef)]
assert [each.name for each in functions] == ["scale", "scale", "nan"] and ast.get_docstring(functions[0], False) == HOSTILE
assert ast.unparse(functions[2].args) == "arg1: _builtins.str | None, /"

reference = ROOT / "docs/intrinsics-reference.md"
assert reference.read_text() == run("list", "--markdown"), f"remake {reference} with the command on its first line"
