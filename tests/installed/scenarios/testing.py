# Installs: pytest==9.2.0 coverage==7.18.1
from _user import expect, write

write("test_it.py", "def test_sum():\n    if not __name__:\n        print()\n    assert sum([1, 2]) == 4\n")
for core in "sysmon", "ctrace":
    expect(f"COVERAGE_CORE={core} env/bin/coverage run --branch --include test_it.py -m pytest", "assert 3 == 4", status=1)
    expect("env/bin/coverage report --show-missing", "67%   3\n")
expect("env/bin/pytest --pdb", "(Pdb) 42", stdin="p 6 * 7\nq\n", status=2)
