"""Writes seeded, terminating functions, to be run among the definitions of `_random_prelude`."""
import random

NUMBERS, OBJECTS, LISTS = "abcd", "pq", "uv"
TAME = ["0", "1", "2", "3", "5", "-1", "-7", "255", "1000"]
FLOATS = ["0.5", "-2.25", "3.0", "0.0", "-0.0"]
WILD = ["2**62", "-2**62", "2**62 - 1", "2**63", "-2**63", "1e300", "1e-200", "math.inf", "math.nan", "-0.0", "2**61", "1 - 2**62", "2**31", "2**40", "True", "None", "2**53 + 1"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.constants = TAME + FLOATS * self.random.randrange(2)

    def fill(self, template, depth):
        makers = {
            "N": lambda: self.number(depth - 1), "O": lambda: self.object(depth - 1), "L": lambda: self.sequence(depth - 1),
            "T": lambda: self.test(depth - 1), "K": lambda: self.random.choice(self.constants),
            "X": lambda: self.random.choice(NUMBERS), "Y": lambda: self.random.choice(OBJECTS), "Z": lambda: self.random.choice(LISTS),
            "I": lambda: self.random.choice(["0", "1", "-1", "i % 2", "i % 2", "-(i & 1)", "1 // (i - 4) + 1", "i // 3 * 2"]),
            "A": lambda: self.random.choice(["+", "-", "*", "+", "-"]), "C": lambda: self.random.choice(["<", "<=", "==", "!=", ">"]),
        }
        pieces = template.split("$")
        return pieces[0] + "".join(makers[piece[0]]() + piece[1:] for piece in pieces[1:])

    def choose(self, depth, leaves, templates):
        return self.fill(self.random.choice(leaves if depth <= 0 or self.random.random() < 0.3 else templates), depth)

    def number(self, depth):
        return self.choose(depth, ["$X", "$X", "$K", "i", "$Y.x", "$Z[$I]"], [
            "($N $A $N)", "($N $A $N)", "($N % 1009)", "($N // 3)", "($N / 4)", "($N // ($N or 1))", "(int($N) & 255)",
            "(int($N) << i % 9)", "(int($N) >> 2)", "(int($N) ^ i)", "(-$N)", "abs($N)", "min($N, $N)", "max($N, $N)", "float($N)",
            "($N % 50) ** 2", "math.sqrt(abs($N))", "math.floor($N)", "($N if $T else $N)", "($T)", "$O.y", "$O.total($N)",
            "$O.total(extra=$N)", "Point($N).double", "Point($N)[$I]", "Point.scale", "pick($T, $N)", "pair($N, $N)[$I]", "bump($N)",
            "relay($T, $N)", "relay($T, $N, b=$N)", "(($T) + ($T))", "h['ab'[$I]]", "h.get('abc'[$I], $N)", "sum(k * n for k, n in enumerate(h.values()))",
            "fragile($N)", "len($L)", "sum($L)", "w[$I]", "divmod(i, 3)[$I]", "ord('abc'[$I])", "(lambda: $N)()", "($N and $N)",
            "sum(chain(i % 4))", "next(chain(2))", "g.send(None)", "drive(branch($N, $T))", "drive(gather($N))", "add($N % 9)", "limit",
            "add(1, times=$K)", "gathered($N, *$Z[:2], k=$N)", "gathered(i, **h)", "where()", "sum(Steps(i % 3))",
            "getattr($O, 'xz'[$I], $N)", "len(f'{ $N }{s!r:>5}')", "len(s.upper().split('A'))", "{$N: 1}.get($N, 0)", "len({$N, 1, 2.0})",
            "[*$Z[:2], $N][$I]", "max($Z, key=lambda x: -x)", "any(x > $N for x in $Z)", "round($N)", "(c := $N % 99)", "'%d' % i == '1'",
            "math.copysign(1, $N)", "($N % $N)", "($N / $N)", "($N // $N)", "divmod($N, $N)[$I]", "(~int($N) | i)", "(int($N) >> i * 21)",
            "(int($N) * 2**31 * int($N) % 1009)", "sum(x * $N for x in $Z[:3] if x)", "len({x: i for x in $Z[:3]})", "sorted($Z[:3])[$I]",
            "($N, $N, $N)[$I:][0]", "b'abc'[$I]", "len(s[$I:] + str(i))", "s.find('b')", "int(str(i) + '1')", "$Z.count($N)", "bool($N)",
            "resume(count_to(3), $N)", "culprit($N)", "kind($N)", "kind(pair($N, $O))", "kind($O)", "descend(i % 4, $N)", "next(iter($Z), $N)",
            "max(zip($Z[:2], 'ab'))[0]", "all(x $C $N for x in $Z[:3])", "len(range(i, 7, 2))", "math.isnan($N)", "pow($N, 2)", "Point.make($N).x",
            "lookup(Through(h), 'abc'[i % 3])", "lookup(Through($Z), i)", "Made($N).y",
        ])

    def object(self, depth):
        return self.choose(depth, ["$Y"], ["Point($N, $N)", "Point($N)", "Flipped($N)", "Slotted($N)", "Lazy()", "Made($N)", "(Point($N) + Point($N))", "pick($T, $O, $O)"])

    def sequence(self, depth):
        return self.choose(depth, ["$Z"], ["[$N, $N, $N]", "$Z[:3]", "[x $A $N for x in $Z[:4]]", "list(x + 1 for x in $Z[:3])"])

    def test(self, depth):
        return self.choose(depth, ["i % 2", "$X", "i > 1"], [
            "$N $C $N", "$N $C $N", "$N $C $N $C $N", "(not $T)", "($T and $T)", "($T or $T)", "$O == $O", "$O != $O", "$O is $O", "$N in (1, 2, 5)",
            "$N in $L", "'abc'[$I] in h", "s[-1:] == 'a'", "(($T) & ($T))", "isinstance($O, Point)", "isinstance($N, int)",
            "Meddler($Z) in $Z", "Meddler($Z) in {2: 1}", "hasattr($O, 'double')", "type($O) is Point", "isinstance($O, (Slotted, Flipped))",
            "Resizer($Z) in $Z", "Resizer(h) in h", "Resizer($Z) == $N", "$X $C $X", "$X / 1 $C $X", "i / 2 $C $K", "$N is None", "$L == $L", "($N, $N) $C ($N, $N)", "s $C 'ab'",
        ])

    def block(self, depth, indent):
        return "".join(self.statement(depth, indent) for _ in range(self.random.randint(1, 4)))

    def statement(self, depth, indent):
        if depth == 0 or self.random.random() < 0.6:
            return indent + self.choose(3, ["$X = $N % 1009"], [
                "$X = $N", "$X = $N % 1009", "$X += $K", "$X, $X = $N, $N", "$X, $X = pair($X, $X)", "$Y = $O", "$Y.x = $N % 77", "$Y.y += 1",
                "$Z = $L", "$Z[$I] = $N % 500", "u.append($N); u.pop()", "w[$I] = $N", "log.append($N)", "log.append(repr($O))",
                "m = Mortal(i)", "m = None; log.append(len(log))", "Mortal(i); log.append(0)", "log.append(peek('$X'))", "s += 'ab'[$I]",
                "h['ab'[$I]] += 1", "h['abc'[$I]] = $N", "log.append(repr(peek('$Y')))", "t = $N", "if i == 3: log.append(t)",
                "Point.scale = $K", "if $T: Point.total = other_total", "if $T: globals()['pick'] = other_pick", "globals()['limit'] = $K",
                "if type($Y) is Point: p.__class__ = Flipped", "$Y.z = $N", "vars($Y)['x'] = $K", "if $T: del $Y.y", "Meddler($Z)", "m = Meddler(u)",
                "$X, *$Z = $Z + [$N]", "g = echo($K)", "if $T: g.close()", "assert $T, $N", "h.setdefault('c', $N)", "h.pop('c', None)",
                "log.append($T)", "log.append(($T, $T))", "log.append((a $A b, a $A $K, b * $X))", "log.append((a / 2 $C b / 2, i / 2 $C 0.5))",
                "log.append((a / 2 $C a * 0.5, i $C i + 0.0, b $C b + 0))",
                "Resizer($Z)", "n = Mortal(-1)", "m, n = Mortal(-2), Mortal(-3)", "m = Resizer(h)", "r = watch($Y)", "poke('$X', $N)", "if $T: del $X", "$X *= $N % 9", "$X //= $K", "$Z += [$N]",
                "if $T: pick.__defaults__ = ($K,)", "if $T: pair.__code__ = other_pair.__code__", "if $T: globals()['abs'] = bump",
                "if $T: Flipped.x = property(lambda self: 1, lambda self, x: log.append(x))", "$Y.__dict__ = {'y': $K, 'x': $N}",
                "if $T: Point.__getattr__ = lambda self, name: 0", "$Z[1:2] = [$N]", "$Z.reverse()", "$X = g.throw(KeyError($N))",
                "h |= {'b': $N}", "$X = $Y.x = $Z[0] = $N", "($X, $X), $X = pair($N, $N), $N",
            ]) + "\n"
        head, inner = self.random.choice([
            "if $T:", "if $T:", "for i in range(3):", "for i in reversed(range(1, 6, 2)):", "for i, $X in enumerate($Z[:3]):",
            "for $X, $X in zip($Z[:3], (1, 2.5)):", "for $X in $Z[:3]:", "for $X in count_to(4):", "for s, $X in h.copy().items():", "for s in 'ab':", "try:", "try:", "try:",
            "with Guard($T) as $X:", "with Guard(True):", "for $X in chain(2):", "for $X in Steps(2):", "for $X in map(bump, $Z[:2]):",
            "for i in range(9):" if depth == 1 else "if $T:", "for _, $X in zip(range(5), $Z):", "for s in h:", "for $X in w:",
            "for $X in Through($Z[:3]):", "for i, (s, $X) in enumerate(zip('aé€'[:i], reversed($Z))):", "for s in 'aé'[:i]:",
        ]), indent + " "
        text = indent + self.fill(head, 3) + "\n" + self.block(depth - 1, inner)
        if head == "try:":
            text += inner + self.choose(2, ["$X = fragile(i + 4)"], ["$X = h['abc'[i % 3]]", "if $T: raise KeyError($N)", "$X = int('1x'[$I])", "$X = Through(h)['abc'[i % 3]]"]) + "\n"
            clause = self.random.choice(["KeyError", "(KeyError, ValueError, TypeError)", "LookupError as error"])
            body = self.random.choice(["log.append(repr(sys.exception()))", "pass", "$X += $K", "$X = $X $A $X", "$Y = $Y", "return a, b",
                                       "raise", "raise ValueError(i)", "log.append(sys.exception().__traceback__.tb_lineno)"])
            text += f"{indent}except {clause}:\n{inner}{self.fill(body, 1)}\n" + self.block(0, inner) * self.random.randrange(2)
            return text + (f"{indent}finally:\n{self.block(0, inner)}" if self.random.random() < 0.3 else "")
        if head.startswith("for") and self.random.random() < 0.4:
            text += inner + self.fill(f"if $T: {self.random.choice(['break', 'continue'])}\n", 2)
        return text + (f"{indent}else:\n{self.block(depth - 1, inner)}" if self.random.random() < 0.3 and "with" not in head else "")

    def function(self):
        start = "def f(a, b, i, p):\n c, d, q, s, u, v, w = 1, 2, Point(1), '', [1, 2, 3], [a, b, 4], array('d', [1, 2])\n"
        start += " h, g, add = {'a': a, 'b': 2}, echo(1), adder(1)\n"
        pause = " for i in range(2): pair((yield a, b), i + 1)\n" if self.random.random() < 0.2 else ""
        return start + self.block(3, " ") + pause + self.block(2, " ") + " return a, b, c, d, p, q, s, u, v, w, h\n t = 0\n"

    def arguments(self, wild):
        number = lambda: self.random.choice(WILD if wild and self.random.random() < 0.4 else self.constants)
        kind = self.random.choice(["Point", "Flipped", "Slotted"]) if wild else "Point"
        return f"{number()}, {number()}, {self.random.randrange(4)}, {kind}({number()})"
