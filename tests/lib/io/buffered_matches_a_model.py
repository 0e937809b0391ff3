# Random operations on a buffered file agree with the same operations on a bytearray, at every buffer size.
import random

rng = random.Random(1)
for size in (1, 2, 7, 16, 100, 8192):
    model, position = bytearray(), 0
    with open("data", "w+b", buffering=max(size, 2)) as file:
        for _ in range(600):
            count = rng.randrange(40)
            match rng.randrange(9):
                case 0 | 1:
                    data = bytes(rng.choices(b"ab\n", k=count))
                    assert file.write(data) == count
                    if data:
                        model.extend(bytes(max(0, position - len(model))))
                    model[position : position + count] = data
                    position += count
                    continue
                case 2:
                    got, expected = file.read(count), model[position : position + count]
                case 3:
                    end = model.find(b"\n", position, position + count) + 1 or position + count
                    got, expected = file.readline(count), model[position:end]
                case 4:
                    room = bytearray(count)
                    got, expected = room[: file.readinto(room)], model[position : position + count]
                case 5:
                    position = rng.randrange(len(model) + 5)
                    assert file.seek(position) == position
                    continue
                case 6:
                    step = max(-position, count - 20)
                    position += step
                    assert file.seek(step, 1) == position
                    continue
                case 7:
                    ahead = file.peek()
                    assert model[position:].startswith(ahead) and bool(ahead) == (position < len(model))
                    continue
                case 8:
                    got = file.read1(count)
                    assert bool(got) == (count > 0 and position < len(model))
                    expected = model[position : position + len(got)]
            assert got == expected
            position += len(got)
            assert file.tell() == position
    with open("data", "rb") as file:
        assert file.read() == model
