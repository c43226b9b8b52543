"""Probes of the rules that models have had since format 2: markup, headings, ordinals, limits and unrelated text."""

import re
from itertools import product
from random import Random

import texts
from probes import TERMS, UNSPACED, run

# Paragraphs that get a topic, and so a score.
FIRST, LAST = run("congress nation", 6), run("people government", 6)
BLOCKS = "p div h1 h6 h7 h0 h3 li ol ul l dd dl dt d tr table blockquote pre hr section article br BR P span"
BEFORE_ORDINALS = (
    "am im ins beim vom zum zur zu der die das dem den des de ein mein sein ihr kein eine meine seinem deinen keiner "
    "ihres unsere jede dieses unser Am I_am xI_am xam 1._und 1._oder 1._bis 1.__und__ 1.und 1._, 1./ 1.– 1.- 1.__, "
    "123., 1234., x1., 1, ., am_"
)
AFTER_ORDINALS = (
    "Januar Jänner Februar März Mai Juni Juli Oktober Dezember Jahrhundert Jahrhunderts Jahrtausend Jh Weltkrieg "
    "Weltkriegs Weltkrieges Maier Jahr April August. September, November_1989 April_19890 April_1 Aprilx April_um "
    "April_bis April_und April_im April_in April_ist April_war April_wird April_wurde April_statt April_umbrella The"
)


def known(words, first=0):
    """So many words of the text that the models are fitted on."""
    return " ".join(re.findall(r"[a-z]{2,}", " ".join(texts.paragraphs()).lower())[first : first + words])


def headings():
    """Lines that may be headings, at the start and between paragraphs. A passage's section shows which are."""
    indents, ends = ("", " ", "   ", "    ", "\t"), ("", " ", "\t", " \t ", "\r", " x")
    lines = [f"{indent}{marks}Tax" for indent in indents for marks in ("# ", "#\t", "#", "###### ", "####### ")]
    lines += [f"## {name}" for name in ("Tax #", "Tax#", "Tax ##  ", "#", "", " Tax  and\tpeace", "<input>", "<b>Tax")]
    lines += [f"# {name}" for name in ("\\#Tax", "`Tax`", "*Tax*", "_Tax_", "[Tax](a)", "<i>Tax</i>", "Tax &amp; oil")]
    lines += [f"# {'x' * size}" for size in (200, 201)] + [f"# *{'x' * size}*" for size in (1998, 1999)]
    lines += [f"Tax\n{indent}{mark * size}" for indent in indents for mark in "=-" for size in (2, 3, 4)]
    lines += [f"# Oil\n\nTax\n{mark * 3}{end}" for mark in "=-" for end in ends]
    lines += [f"{'x' * size}\n===" for size in (199, 200)] + ["Oil\nTax\n===", "---", "Oil\n \nTax\n==="]
    starts = "-_ *_ +_ ,_ - * 1._ 12)_ 1. 1 ._ d._ # > | < --- -- === == ``` `` ~~~ ~~ _ ___ ____ \t"
    lines += [f"{start.replace('_', ' ')}Tax\n===" for start in starts.split(" ")]
    before = (*indents, "- ", "* ", "+  ", ", ", "-", "1. ", "12)  ", "1.", ". ", "1 ", "x")
    fences = [f"{start}```" for start in before] + ["``", "````", "```a`", "```ab`", "```a\n`", "~~", "~~~", "~~~~"]
    lines += [f"{fence}\n# Tax" for fence in fences]
    closers = [f"{indent}```{end}" for indent, end in product(indents, ends)] + ["``", "````", "~~~"]
    lines += [f"```\n# Tax\n{closer}\n# Oil" for closer in closers]
    lines += [
        f"{opener}\n# Tax\n{closer}\n# Oil"
        for opener in ("<!--", "<!-", "<--", "!--")
        for closer in ("-->", "->", "--")
    ]
    hidden = f"\n\n{FIRST}\n\n# Tax\n\n{FIRST}\n"
    lines += [f"{top}\na:{hidden}---" for top in ("--", *(f"---{end}" for end in ends))]
    lines += [f"---\n{key}{hidden}---" for key in ("ab-c: x", "a", ":", "-:")]
    bottoms = ("--", "...", "..", "", "x---", *(f"---{end}" for end in ends))
    lines += [f"---\na: b{hidden}{bottom}\n\n# Oil\n\n{FIRST}\n\n..." for bottom in bottoms]
    lines += [f"Oil\n---\n\n{FIRST}\n\n### Tax", "```a`\n==="]
    return [f"{start}{line}\n\n{LAST}" for line in lines for start in ("", f"{FIRST}\n\n")] + ["# Tax", "Tax\n==="]


def marked():
    """A reader's headings take the place of any in Markdown, even if there are none."""
    text = f"{FIRST}\n\n# Tax\n\n{FIRST}\n\n Oil  and gas \n\n{LAST}"
    start = text.index(" Oil")
    given = (None, [], [{"start": start, "end": start + 14, "level": 2}])
    return [{"doc_id": f"d{n}", "text": text, "headings": marks, "cues": None} for n, marks in enumerate(given)]


def tags():
    """Markup and links that hold a known word, which shows in the scores if it is not masked."""
    found = [f"<{name}>" for name in BLOCKS.split()] + [
        "</war>",
        "<war/>",
        "<war  />",
        "<war peace>",
        "<1war>",
        "<fwar>",
    ]
    found += [
        "<a-b:war>",
        "<a war=peace>",
        "<a  war peace=peace war>",
        "<a war <b=c>",
        "<a war> b=c>",
        "<a b=war <c>",
        "<z>",
    ]
    found += [
        "<a b=c> war>",
        "<a b=>",
        "<a.war=b>",
        "<!war>",
        "<?war peace>",
        "<!f war>",
        "<!1 war>",
        "<!a war <b>",
        "<!z war>",
    ]
    found += [
        "<!a> war>",
        "<!-- war -->",
        "<!-- <b war --> peace -->",
        "<!-- war <!-- peace -->",
        "<!- war -->",
        "<!---->",
    ]
    found += [f"<!-- {inner} war -->" for inner in ("->", "--", "<!-", "<--", "<!", "-")]
    bodies = ("war", "", "war <b> peace", "war <style> peace", "war </style> peace", "war </b> peace")
    found += [f"<style>{body}</style>" for body in bodies] + ["<script a=b>war</script  >", "<styles>war</style>"]
    found += [
        "<style <b>war</style>",
        "<style>war</style",
        "<SCRIPT>war</SCRIPT>",
        "<style war</style>",
        "style>war</style>",
    ]
    found += [f"w{entity}r" for entity in ("&#97;", "&#x61;", "&#97", "&amp;", "&lt;", f"&#{97:032};", f"&#{97:033};")]
    links = (
        "http://war",
        "https://war.",
        "http:/war",
        "ttp://war",
        "www.war",
        "ww.war",
        "wwwwar",
        "peace@war",
        "peace@war.peace",
    )
    found += [
        *links,
        "a@war-b.c-peace.war",
        "a@.war",
        "a@war.",
        "[peace](war)",
        "[peace](war peace)",
        "[peace]()",
        "[peace](war",
    ]
    found += ["[peace](a(war)", "[peace](a)war)", "[peace](a]war)", "peace (war)", "[peace]war)", "www.war/ peace"]
    found += [f"www.a{mark}war" for mark in map(chr, range(33, 127)) if not mark.isalnum()]
    found += ["<br><br>", "<BR><br>"]
    return [f"{FIRST} {each} {FIRST}\n\n{LAST}" for each in found]


def ordinals():
    """Each full stop after a number stands between two subjects, so a segment starts there if a sentence does."""
    ends = [f"{words.replace('_', ' ')} 3. Tax" for words in BEFORE_ORDINALS.split()]
    ends += [f"end 3. {words.replace('_', ' ')}" for words in AFTER_ORDINALS.split()]
    ends += [
        f"{start}{number}. {word}" for start, word in (("am ", "Tax"), ("end ", "Mai")) for number in (12, 123, 1234)
    ]
    ends += [f"end {number}. Mai" for number in ("x3", "1.3", "1,3", "3 x3")] + ["am 3. The", "am 3! Tax", "am 3x. Tax"]
    ends += [f"1.{mark}3. Tax" for mark in (",", "/", "–", "-", ",  ", "und ", " und", "")] + [
        "am3. Tax",
        "am 3 x3. Tax",
    ]
    cases = [f"{run('tax', 12)} {end} {run('peace', 12)}。{run('energy', 12)}。" for end in ends]
    return ["Now " + " ".join(cases[first : first + 12]) for first in range(0, len(cases), 12)]


def sizes():
    """Paragraphs with about as many words as a segment may have, when some scripts count by characters."""
    letters = [
        *UNSPACED,
        "カ",
        "⺀",
        "々",
        "𠀀",
        "\U00031350",
        *"\u3000\u3001\u3003\u30ff\u3100\uff00\uff01\uff03\uff9f\uffa0",
    ]
    letters += [
        "ㇰ",
        "ゝ",
        "𛀁",
        "x\u0301",
        "国\u0301",
        "国\u0301\u0301x",
        "国x",
        "x\x1b",
        "x\x1c",
        "x\x1d",
        "x\x1f",
        "x\xa0",
    ]
    found = [f"{run('tax', 20)} {letter * 40} {run('peace', 20)}" for letter in letters]
    return found + [f"{run('Tax', 35)}. {run('Peace', words)}." for words in (35, 36)]


def outlines():
    """Documents of any shape: headings of several depths, paragraphs and sentences of many sizes, few terms."""
    draw = Random(1)

    def sentence(term):
        words = [term if draw.random() < 0.7 else draw.choice(TERMS) for _ in range(draw.choice(lengths))]
        return " ".join(words).capitalize() + "."

    def paragraph():
        heading = f"{'#' * draw.randint(1, 3)} {run('Part', draw.choice([1, 1, 4, 30]))}\n\n"
        term = draw.choice(TERMS[:4])
        return heading * (draw.random() < headed) + " ".join(
            sentence(term) for _ in range(draw.choice([1, 2, 3, 5, 12]))
        )

    found = []
    for _ in range(120):
        lengths = draw.choice([[5], [10], [10, 20], [1, 2, 3], [3, 8, 15, 25], [5, 5, 5, 35, 75], [1, 10, 45]])
        headed = draw.choice([0, 0, 0.3, 0.7])
        text = "\n\n".join(paragraph() for _ in range(draw.choice([1, 1, 2, 4, 7])))
        found.append({"text": text, "sets": draw.choice([1, 2, 3, 4, 6, 9, 30])})
    return found


def mixtures():
    """Runs of real sentences on a few subjects, with headings and paragraphs where the words suggest none."""
    draw, sentences = Random(1), re.split(r"(?<=\.) ", " ".join(texts.shared_topics()))
    gaps = [*" " * 24, "\n\n", "\n\n# Part\n\n", "\n\n## Part\n\n", "\n\n### Part\n\n"]

    def document(first):
        chosen = gaps[: draw.choice([24, 25, 28, 28])]
        return "".join(sentence + draw.choice(chosen) for sentence in sentences[first : first + draw.randint(5, 45)])

    return [{"text": document(first), "sets": draw.randint(2, 4)} for first in range(0, 600, 6)]


def strays():
    """Paragraphs with more and more words that no model knows, in documents with more and more of them."""
    return [
        "\n\n".join(
            f"{known(40, 50 * n + 7 * step)} {run('zyx', (n * step + more) % (2 + 2 * more))}" for n in range(6)
        )
        for step, more in product(range(1, 8), range(12))
    ]


def versions():
    """A paragraph that a few documents of the fit have, and one that most have, beside more and more other text."""
    copied = texts.excerpts()[3][0]
    words = len(copied.split())
    found = [f"{copied}\n\n{known(words + more)}" for more in range(-8, words // 3, 2)]
    return found + [f"{copied}\n\n{texts.NOTICE}\n\n{known(size)}" for size in range(12, 120, 6)]
