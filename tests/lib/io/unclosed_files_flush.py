import warnings

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    open("file", "w").write("kept")
[warning] = caught
assert warning.category is ResourceWarning
assert str(warning.message).startswith("unclosed file <_io.TextIOWrapper name='file' mode='w'")
with open("file") as file:
    assert file.read() == "kept"
