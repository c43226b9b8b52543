"""Documents that reach the rare rules of `assign`. Each function gives texts, or records with more fields."""

import re
import textwrap
from itertools import cycle, islice
from random import Random

import texts

# Words that every English model knows.
TERMS = re.findall(r"\w+", "tax peace energy budget nation congress economy federal people security defense freedom")
TITLES = (
    "Mr Mrs Ms Messrs Dr Drs Prof Rev Hon Gen Col Maj Capt Lt Sgt Cmdr Adm Gov Sen Sens Rep Reps Pres Supt Mt Ft Ste "
    "Mme Mlle Sra Srta Dra Dott Hr Fr Wm Atty cf Cf vs v viz e.g i.e E.g I.e z.B d.h bzw vgl ca approx т.е им ул проф"
)
BEFORE_NUMBERS = (
    "no nos nr fig figs eq eqs eqn ref refs vol vols ch chap sec sect art para p pp tab op abs ext est c suppl "
    "jan feb mar apr jun jul aug sep sept oct nov dec стр рис"
)
SHORTENED = (
    "al etc inc ltd co corp bros jr sr st ave blvd rd dept univ assn ed eds sp spp var cir ct supp app stat usw др "
    "J U.S Ph.D a.b.c abc.d a.bcd 1.a a.1 -.a a.- a..b a.b.. 5 字"
)
STARTERS = (
    "A An The This That These Those There It Its He She They We I You His Her Their Our My In On At As If But And "
    "For To By With When While After Before Although However Thus Then Therefore Since Some Many Most All Each One "
    "What Why How Yet So Here Such Both Der Die Das Er Sie Es Ein Eine Il Elle Les Los Las"
)
MARKS = ".!?…‼⁇⁈⁉\u037e։؟۔।॥።፧။។。｡！？．"
CLOSERS = "\"'’”»›)]}」』）】》*_"
OPENERS = "\"'`‘“„«»‹([{「『（¿¡*_"
LINE_ENDS = ["\r\n", *"\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"]
UNSPACED = "กລမខあア国\uf9dc"


def run(term, words):
    return " ".join([term] * words)


def prose(words, first=0):
    """So many words of an address, without punctuation."""
    return " ".join(re.findall(r"[a-z]{2,}", address()[0].lower())[first : first + words])


def address():
    return ["\n\n".join(texts.addresses()[-40])]


def sentences():
    """Each possible end of a sentence stands between two subjects, so a segment starts there if a sentence does."""
    ends = [f"{title}. The" for title in TITLES.split()]
    ends += [f"{word}. {after}" for word in [*BEFORE_NUMBERS.split(), "Fig", "end"] for after in ("5", "The")]
    ends += [f"{word}. {after}" for word in SHORTENED.split() for after in ("Smith", "The")]
    ends += [f"etc. {word}" for word in [*STARTERS.split(), "A.", "A.B.", "The."]]
    ends += [f"end{mark}{after}" for mark in MARKS for after in (" The", "The", " then", "5", "! The")]
    ends += [f"end.{closer} The" for closer in [*CLOSERS, "“", "«", " »", "“x", " »x", "))"]]
    ends += [f"end。{closer}The" for closer in ("“", " »", "」", "1", "[1]")]
    ends += [f"end.{cited} The" for cited in ("[1]", "[1,2][3–4][5-6]", "[]", f"[{'1' * 12}]", f"[{'1' * 13}]")]
    ends += [end for opener in OPENERS for end in (f"{opener}Mr. The", f"etc. {opener}The")]
    ends += [f"etc. {'(' * count}The" for count in (4, 5)] + [f"end. {'x' * count}5" for count in (2, 20, 21)]
    ends += [f"end. {word}" for word in (",", ";", ":", "!", "mRNA", "p53.", "'tis", "3rd", "-ish", " The")]
    ends += ["end . then", "end ! then", "Mr! The", "mr. The", "12. The", "x" * 30 + "12. The", "(" * 24 + "Mr. The"]
    ends += ["x" + "(" * count + "Mr. The" for count in (21, 22)]
    ends += [f"end{a}{gap}{b}" for a in LINE_ENDS for gap, b in (("", ""), ("", a), (" \t", a), ("", "\n"), ("", "\r"))]
    ends += ["end-\n", "end\n-", "end--The", "end\nxx\n", "end\n.\n", "end\x0e\x0e"]
    cases = [f"{run('tax', 12)} {end} {run('peace', 12)}。{run('energy', 12)}。" for end in ends]
    documents = ["Now " + " ".join(cases[first : first + 12]) for first in range(0, len(cases), 12)]
    lower = ("end. then", "mr. smith", "etc. smith", "e.g. this")
    return documents + [f"{run('tax', 12)} {end} {run('peace', 12)}" for end in lower] + _endless()


def _endless():
    """Sentences about as long as one may be, whose subject changes at every twentieth word."""

    def pieces(count, width=20):
        return [TERMS[place // width % 2] for place in range(count)]

    found = [" ".join(pieces(count)) for count in (120, 121, 139, 140, 260)]
    found += [end.join(map(" ".join, [pieces(13)] * 5 + [["peace"] * 13] * 5)) for end in LINE_ENDS]
    found += [
        "\n".join(" ".join(pieces(125, 33)[i : i + size]) for i in range(0, 125, size)) for size in (4, 5, 6, 124)
    ]
    found += [f"{run('tax', 30)} {letter * count} {run('peace', 30)}" for letter in UNSPACED for count in (120, 121)]
    found += [f"{run('tax', 60)} {word} {run('peace', 59)}" for word in ("x" * 100, "x" * 101, "x国", "a-b-c")]
    found += [f"{run('tax', 8)} {middle} {run('peace', 8)}" for middle in ("a国" * 80, run("a", 110))]
    return [*found, "予算" * 130, "tax-" * 30 + "peace-" * 30]


def layouts():
    """Lines that may be paragraphs, and paragraphs about as short or as long as one may be."""
    draw, terms = Random(1), cycle(TERMS)

    def line(indents, ends):
        middle = draw.choice([" ", " ", " ", ". The "])
        return f"{draw.choice(indents)}{run(next(terms), 6)}{middle}{run(next(terms), 6)}{draw.choice(ends)}"

    def page():
        indents = draw.choice([[""], ["", "", "  "], ["", " ", "    "], ["", *["  "] * 4, "\t\t\t"]])
        ends = draw.choice([["", "."], ["", "", '."', "\n"], [".", ".\n", "", "  "]])
        return "\n".join(line(indents, ends) for _ in range(draw.randint(2, 11)))

    found = [page() for _ in range(150)]
    two, one = f"{run('tax', 6)}. The {run('tax', 6)}.", run("peace", 12)
    found += [f"{two[:-1]:x<{width}}\n{two[:-1]:x<{width}}" for width in (200, 201)]
    found += [f"{two}\n{one:x<{2 * len(two) + more}}" for more in (-1, 0)]
    found += ["\n".join(islice(cycle([two, one + " peace" * 9]), count)) for count in (199, 200)]
    found += ["\n\n".join(prose(size, 20 * size) for size in sizes) for sizes in ([12, 11, 12, 13, 11], [3, 9, 5], [2])]

    def paragraph(words, count, start=""):
        """`count` sentences on two subjects."""
        sizes = [(words + place) // count for place in range(count)]
        return start + " ".join(run(TERMS[2 * i // count], size).capitalize() + "." for i, size in enumerate(sizes))

    found += [paragraph(words, count) for words in (80, 81) for count in (9, 10)]
    found += [f"{paragraph(words, 10)}\n\n{one}" for words in (600, 601)]
    # Whether an item's number is a sentence decides whether there are enough sentences to segment.
    items = (
        "1. ",
        "1.2. ",
        "1) ",
        "Part 1. ",
        "1 2. ",
        "Yes. ",
        ". ",
        "1" * 23 + ". ",
        "1" * 24 + ". ",
        "Yes。. then ",
    )
    found += [paragraph(90, count, item) for item in items for count in (8, 9)]
    return [*found, "12 34 !", "the of and", f"{run('zyx', 12)}\n\n{one}", f"  {prose(700)}\n", f"{one}\n\n" * 6]


def words():
    """Odd words in one of two paragraphs: their number shows in the shares, and their terms in the scores."""
    odd = [f"eco{mark}nomy" for mark in "\u00ad\u200c\u200d\u2060\ufeff\ufe00\ufe05\ufe0f\u200b-_'’\x7f\x80"]
    odd += [letter * count for letter in "xéa" for count in (1, 2, 40, 41)]
    odd += [letter * count for letter in UNSPACED + "ー" for count in (1, 2, 6)]
    odd += [f"xx{letter}xx" for letter in (*UNSPACED, "ー", "\u0301", "\u0e31", "๑", "〇", "⺀", "٣", "²")]
    odd += [
        "ＥＣＯＮＯＭＹ",
        "İNFLATİON",
        "deﬁcit",
        "“Economy”",
        "12",
        "a1",
        "١٢",
        "é1",
        "भारत",
        "国のため",
        "กินข้าวกัน",
        "xxあいう",
    ]
    return [f"{prose(14, 100)} {word}\n\n{prose(14, 900)}" for word in odd]


def weightless():
    """Words alone. Those that every document of the fit has may weigh nothing."""
    return ["Fellow citizens", *prose(20).split()]


def repeats():
    """Notices with a few other words, and documents with about a fifth of text of their own."""
    draw, notice = Random(1), texts.NOTICE.split()
    changed = [" ".join("tax" if draw.random() < 0.08 else word for word in notice) for _ in range(80)]
    found = [f"{prose(20, 20 * number)}\n\n{text}" for number, text in enumerate(changed)]
    return found + [prose(words) + f"\n\n{texts.NOTICE}" * 4 for words in range(36, 48)]


def short():
    """Few sentences, equal sentences and sentences without terms, where a segmenter's ties and floors decide."""
    draw = Random(1)
    pool = [f"{run(term, size).capitalize()}." for term in TERMS[:3] for size in (1, 4, 30)] + ["Of the.", "12."]
    found = [" ".join(draw.choices(pool[draw.randrange(9) :], k=size)) for size in [*range(1, 14), 20, 30] * 2]
    found += [" ".join(draw.choices(pool[2::3], k=40)) for _ in range(4)]
    found += [" ".join(draw.sample(["Tax.", "Peace.", "Tax.", *["Of the."] * 5], 6)) for _ in range(8)]
    return found + [" ".join([sentence] * count) for sentence in (pool[1], "Of the.") for count in (2, 40)]


def long():
    """Unbroken documents with many terms, where some choices of a segmenter are close."""
    # Found by search: each is cut differently after a small change to a constant.
    draws = ((1, 26), (2, 5), (3, 12), (77, 2), (230, 3), (212, 3))
    return [" ".join(Random(seed).sample(texts.unbroken(), count)) for seed, count in draws]


def lines():
    """To be tagged with `--sentences lines`."""
    return [*texts.lines()[:4], textwrap.fill(prose(70), 60), f"{run('tax', 20)}\n{run('peace', 20)}", "12\n34"]


def windows():
    """More sentences than a segmenter takes at once, with a long stretch that has nowhere to cut."""
    words = re.findall(r"[a-z]{4,}", " ".join(texts.unbroken()))
    clauses = [" ".join(clause).capitalize() + "." for clause in zip(*[iter(words)] * 3, strict=False)]
    return [" ".join(clauses[:300] + ["Tax."] * 1300 + clauses[300:2400])]


def crowded():
    """So many paragraphs that their square root is more than a document may have sets."""
    draw, terms = Random(1), " ".join(texts.greetings()).split()
    return ["\n\n".join(" ".join(["Congress", *draw.choices(terms, k=2)]) for _ in range(10_100))]


def counts():
    """Ways to write a number of sets."""
    values = (
        "3",
        " 03 ",
        "3.",
        "3.00",
        "0" * 12 + "3",
        "123456789",
        "1234567890",
        "3.5",
        "3x",
        "-",
        '["a", "b"]',
        "{}",
        "0",
    )
    return [{"text": texts.paragraphs()[5], "sets": value} for value in values]


def many_sets():
    """More sets than memory is allowed for."""
    draw = Random(1)
    return [{"text": "\n\n".join(" ".join(draw.choices(TERMS, k=4) * 3) for _ in range(8200)), "sets": 2000}]
