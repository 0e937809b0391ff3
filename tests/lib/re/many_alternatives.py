import random
import re

chance = random.Random(6)

# The last two letters of the second alphabet agree in their low bits.
for alphabet in ("abc", "a\u0430\u0431\u0451"):
    for _ in range(100):
        words = ["".join(chance.choices(alphabet, k=chance.randrange(1, 5))) for _ in range(chance.randrange(1, 80))]
        ending = chance.choice(["", *alphabet])
        pattern = re.compile("(?:" + "|".join(f"({word})" for word in words) + ")" + ending)
        text = "".join(chance.choices(alphabet + " ", k=12))
        fits = (
            (at, number)
            for at in range(len(text))
            for number, word in enumerate(words, 1)
            if text.startswith(word + ending, at)
        )
        found = pattern.search(text)
        assert (found and (found.start(), found.lastindex)) == next(fits, None), (pattern, text)
