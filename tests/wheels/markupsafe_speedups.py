"""Needs the stock cp314 wheel of MarkupSafe on the path, which `.ci/run` provides."""

from markupsafe import _speedups, escape

assert _speedups.__file__.endswith(".cpython-314-x86_64-linux-gnu.so")
for character in "aé€😀":
    assert _speedups._escape_inner(f"<{character}>") == escape(f"<{character}>") == f"&lt;{character}&gt;"
    unchanged = character * 3
    assert _speedups._escape_inner(unchanged) is unchanged
assert _speedups._escape_inner("") == ""
