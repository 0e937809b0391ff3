import os
import readline
import tempfile

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "history")
    with open(path, "wb") as file:
        file.write(b"one\r\n\ntwo\n")
    readline.read_history_file(path)
    readline.add_history("three")
    assert [readline.get_history_item(at) for at in range(5)] == [None, "one", "two", "three", None]
    readline.replace_history_item(1, "2")
    readline.set_history_length(2)
    readline.write_history_file(path)
    with open(path) as file:
        assert file.read() == "2\nthree\n"
    assert os.listdir(folder) == ["history"]
