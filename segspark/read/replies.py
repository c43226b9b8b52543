"""The text of a message without the earlier messages that it quotes."""

import re
from itertools import groupby

_SENDER = "From|Von|De|Van|Da|Od|Fra|Från|От|差出人|发件人"
_SUBJECT = "Subject|Betreff|Objet|Asunto|Assunto|Onderwerp|Oggetto|Temat|Emne|Ämne|Тема|件名|主题"
# Outlook and its like mark no lines: the earlier message follows a copy of its header.
_HEADER = re.compile(
    r"^[ \t]*(?:-{2,} ?Original Message ?-{2,}"
    rf"|\*?(?:{_SENDER}) ?[:：](?s:.{{1,2000}}?)\s\*?(?:{_SUBJECT}) ?[:：])",
    re.MULTILINE,
)
_RULE = re.compile(r"\s*(?:[-_]{4,}|-{2,}[^-].{0,40}-{2,})\s*")
_WROTE = re.compile(r"@|\d:\d\d|\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|написал|пишет)")
_DATED = re.compile(r"\d:\d\d|\b\d{4}\b")
_LONGEST_ATTRIBUTION = 300


def without_quoted(text: str) -> str:
    """Answers between and below quoted lines stay."""
    kept: list[str] = []
    for quoted, lines in groupby(text.split("\n"), lambda line: line.lstrip().startswith(">")):
        if quoted:
            _drop_attribution(kept)
        kept += [""] if quoted else lines
    text = "\n".join(kept)
    if (header := _HEADER.search(text)) and text[: header.start()].strip():
        kept = text[: header.start()].rstrip().split("\n")
        text = "\n".join(kept[:-1] if _RULE.fullmatch(kept[-1]) else kept)
    return re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", text)


def _drop_attribution(kept: list[str]) -> None:
    """Such as "On 3 May 2024, Ann <ann@example.org> wrote:", which may be wrapped."""
    while kept and not kept[-1].strip():
        kept.pop()
    last = kept[-1].strip() if kept else ""
    if last.endswith((":", "：")) and len(last) < _LONGEST_ATTRIBUTION and _WROTE.search(last):
        kept.pop()
        opens = len(kept) == 1 or (len(kept) > 1 and not kept[-2].strip())
        if opens and not _DATED.search(last) and _DATED.search(kept[-1]) and not kept[-1].rstrip().endswith((".", "?")):
            kept.pop()
