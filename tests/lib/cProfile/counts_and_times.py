import cProfile

clock = 0


def countdown(n):
    global clock
    clock += 1
    if n:
        countdown(n - 1)


def outer():
    global clock
    clock += 10
    countdown(3)
    return [len(()), [].append(1)]


profile = cProfile.Profile(lambda: clock, 0.5)
assert profile.runcall(outer) == [0, None]
profile.create_stats()
stats = {name: entry for (_, _, name), entry in profile.stats.items()}
assert stats["outer"][:4] == (1, 1, 5.0, 7.0)
assert stats["countdown"][:4] == (1, 4, 2.0, 2.0)
assert {name: times[:2] for (_, _, name), times in stats["countdown"][4].items()} == {"outer": (1, 1), "countdown": (3, 1)}
assert stats["<built-in method builtins.len>"][1] == stats["<method 'append' of 'list' objects>"][1] == 1
