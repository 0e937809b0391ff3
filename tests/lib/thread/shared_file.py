# Threads that write to one buffered file lose nothing and tear nothing.
import threading

with open("file", "wb", buffering=64) as file:
    def write(letter):
        for _ in range(500):
            file.write(letter * 9 + b"\n")

    writers = [threading.Thread(target=write, args=[letter]) for letter in (b"a", b"b", b"c")]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
with open("file", "rb") as file:
    assert sorted(file) == [letter * 9 + b"\n" for letter in (b"a", b"b", b"c") for _ in range(500)]
