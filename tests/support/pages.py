"""Made-up pages whose text is the same for the same seed, and unlike that of any other."""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_COMMON = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "with"]


def prose(seed, words=60):
    rng = random.Random(f"prose {seed}")

    def word():
        return rng.choice(_COMMON) if rng.random() < 0.35 else "".join(rng.choices(_SYLLABLES, k=3))

    return " ".join(word() for _ in range(words)) + "."


def reworded(text, share, seed=0):
    rng = random.Random(seed)
    words, others = text.split(), prose(f"rewording {seed}", len(text.split())).split()
    return " ".join(
        other if rng.random() < share else word for word, other in zip(words, others, strict=False)
    )


def section(heading, id=None, text=None, rank=2):
    id = heading.lower().replace(" ", "-") if id is None else id
    attribute = f' id="{id}"' if id else ""
    return f"<h{rank}{attribute}>{heading}</h{rank}>\n<p>{prose(heading) if text is None else text}</p>\n"


def page(title, *body, head="", intro=None):
    return (
        f'<!doctype html>\n<html><head><meta charset="utf-8"><title>{title}</title>{head}</head>\n'
        f"<body><h1>{title}</h1>\n<p>{prose(title) if intro is None else intro}</p>\n"
        f"{''.join(body)}</body></html>\n"
    )


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>\n' for href in hrefs)


def stub(url):
    return f'<!doctype html><title>Moved</title><meta http-equiv="refresh" content="0; url={url}">'


SPACER = '<div style="height: 3000px"></div>'
