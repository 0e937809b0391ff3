# Every position that tell() gives leads back to the same text, however the chunks fall.
import io
import random

rng = random.Random(2)
for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32-be", "utf-7"):
    for newline in (None, "", "\n", "\r\n"):
        text = "".join(rng.choices("ab\r\né€😀", k=60))
        file = io.TextIOWrapper(io.BytesIO(text.encode(encoding)), encoding, newline=newline)
        file._CHUNK_SIZE = rng.randrange(1, 20)
        if newline is None:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        marks, offset = [], 0
        while offset < len(text):
            marks.append((file.tell(), offset))
            piece = file.readline() if rng.random() < 0.3 else file.read(rng.randrange(1, 5))
            assert piece and text.startswith(piece, offset)
            offset += len(piece)
        for mark, offset in marks:
            file.seek(mark)
            assert file.read() == text[offset:], (encoding, newline, offset)
