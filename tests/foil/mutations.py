import re


def mutated(random, text, pieces):
    """The text with a token or two dropped, copied from elsewhere, or replaced by a piece."""
    tokens = re.findall(r'"\w*"|\w+|\W', text)
    for _ in range(random.choice([1, 1, 2, 3])):
        at = random.randrange(len(tokens))
        tokens[at : at + random.randrange(2)] = [
            random.choice(random.choice([tokens, pieces, [""]]))
        ]
    return "".join(tokens)
