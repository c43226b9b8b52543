"""The text of a message without the earlier messages that it quotes. Where we are not sure, it stays."""

import re
from enum import Enum, auto

_PREFIX = re.compile(r"\W*(?:\[[^]]*\]\s*)*([^\s:：\[]{1,15}?(?: [^\s:：]{1,8}?)?)(?:\[\d+\]|\(\d+\))? ?[:：]")
FORWARD_LINE = re.compile(
    r"(?im)^[> \t]*(?=.{0,40}(?:forwarded|weitergeleitet|transféré|reenviad|encaminhad|inoltrat|doorgestuurd"
    r"|videresend|vidarebefordr|przekazan|пересыл|転送|转发))(?:--|.{0,60}[:：]$)"
)
_SENDER = r"(?:From|Von|De|Van|Da|Od|Fra|Från|От|差出人|发件人)"
_SUBJECT = r"(?:Subject|Betreff|Objet|Asunto|Assunto|Onderwerp|Oggetto|Temat|Emne|Ämne|Тема|件名|主题)"
_SENT = r"(?:Sent|Gesendet|Envoyé|Enviad[oa].{0,3}|Verzonden|Inviato|Wysłano|Sendt|Skickat|Отправлено|送信日時|时间)"
# Outlook and its like put a copy of the earlier message's header above it, as a paragraph.
_HEADER = re.compile(
    rf"^[ \t]*(?:[-_]{{2,}}.{{0,60}}\n\s*)?(?:(?:Date|Subject|To|CC): .*\n){{0,4}}(?:Date: .{{0,300}}?)??"
    rf"\*?{_SENDER} ?[:：].*(?:\n(?!>).*\S.*|\n\n\*?\w+ ?[:：].*){{0,20}}|^-+ ?Original Message ?-+$",
    re.MULTILINE,
)
_HEADER_SIGNS = re.compile(rf"Original Message|{_SUBJECT} ?[:：]"), re.compile(rf"@|Original Message|{_SENT} ?[:：]")
_WROTE = r"\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|napisał|написал|пишет)"
# Such as "On 3 May 2024, Ann <ann@example.org> wrote:", which may be wrapped.
_ON = r"[ \t]*(?:On|Am|Le|El|Em|Op|Il|Den) (?=.{0,40}\d)"
_ATTRIBUTION = re.compile(
    rf"^(?:{_ON}.{{0,200}}[^.?:\n]\n)?(?=.{{0,300}}[:：][ \t]*$)(?!.*\bI ).*(?:{_WROTE}|@.*> ?[:：]).*", re.MULTILINE
)
_DATED = re.compile(rf"@|\d:\d\d|^{_ON}")
_SENT_BY = re.compile(r"@|\d{4}.*\d:\d\d")
_MARK = r"(?:[ \t]*>|\|(?![-:]|.*\w.*\|))"  # a row of a table has more bars
_QUOTED = re.compile(rf"^{_MARK}.*", re.MULTILINE)
_QUOTE_FOLLOWS = re.compile(rf"\s*\n{_MARK}")
# How authors say that they have typed their answers into the earlier message.
_POINTS_BELOW = re.compile(
    r"(?i)\b(?:below|in[- ]?line|interspersed|embedded|in (?:the text|red|blue|green|purple|bold|italics|cap(?:ital)?s)"
    r"|unten\w*|im Text|in (?:rot|blau|grün)|ci-(?:dessous|après)|plus bas|dans le texte|en (?:rouge|bleu|vert)"
    r"|abajo|entre líneas|en (?:rojo|azul|verde)|abaixo|em (?:vermelho|azul|verde)|sotto|di seguito|in (?:rosso|blu)"
    r"|hieronder|in het (?:rood|blauw)|nedan|nedenfor|poniżej|ниже|по тексту)\b|インライン|下記|以下|见下|如下"
)


class Kind(Enum):
    OPENING = auto()
    REPLY = auto()
    FORWARD = auto()


_KINDS = dict.fromkeys("re aw sv antw odp r rif res vá ynt atb отв απ 回复 答复 回覆".split(), Kind.REPLY)  # noqa: SIM905
_KINDS |= dict.fromkeys("fw fwd wg tr rv enc vs vb vl i pd videresend doorst 转发 転送".split(), Kind.FORWARD)  # noqa: SIM905


def kind_of(subject: str, has_parent: bool) -> Kind:
    """A forward names a parent too, so under a prefix that we do not know, a parent proves nothing."""
    if not (prefix := _PREFIX.match(subject.lower())):
        return Kind.REPLY if has_parent else Kind.OPENING
    return _KINDS.get(prefix[1], Kind.OPENING)


def without_quoted(text: str, kind: Kind, author: str) -> str:
    """Answers between and below marked lines stay, and so does what is forwarded. `author` is the sender's name."""
    if kind is Kind.FORWARD:
        return text
    own = text[: _start_of_forward(text, kind)]
    attributions = [each for each in _ATTRIBUTION.finditer(own) if _DATED.search(each[0]) or len(each[0].split()) < 5]
    answers = any(_DATED.search(each[0]) and _QUOTE_FOLLOWS.match(own, each.end()) for each in attributions)
    if kind is Kind.OPENING and not answers:
        return text
    kept, at, forwarded = [], 0, text[len(own) :]
    for introduction in sorted([*_headers(own), *attributions], key=re.Match.start):
        start, end = introduction.span()
        if start < at or _QUOTED.match(own, start):
            continue
        if _QUOTE_FOLLOWS.match(own, end):
            kept.append(own[at:start])
            at = end
        elif _quotes_the_rest(introduction):
            if not _holds_answers(own[start:], own[at:start], author):
                own, forwarded = own[:start], ""
            break
    return re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", _QUOTED.sub("", "".join([*kept, own[at:]]))) + forwarded


def _headers(text: str) -> list[re.Match[str]]:
    return [each for each in _HEADER.finditer(text) if all(sign.search(each[0]) for sign in _HEADER_SIGNS)]


def _start_of_forward(text: str, kind: Kind) -> int:
    quoted = _QUOTED.search(text)  # Apple marks its line as quoted, but one that lies further in is only that
    line = FORWARD_LINE.search(text, 0, quoted.end() if quoted else len(text))
    signs = [line, *(_headers(text) if kind is Kind.OPENING else ())]
    return min((sign.start() for sign in signs if sign), default=len(text))


def _quotes_the_rest(introduction: re.Match[str]) -> bool:
    """Whether the earlier message follows without marks."""
    text, end = introduction.string, introduction.end()
    return introduction.re is _HEADER or bool(_SENT_BY.search(introduction[0]) and not _QUOTED.search(text, end))


def _holds_answers(copy: str, above: str, author: str) -> bool:
    """Whether an unmarked copy may have been typed into. Under nothing or a greeting, the answer is still to come."""
    return above.rstrip()[-1:] in ("", ",") or bool(_POINTS_BELOW.search(above)) or _is_signed(copy, author)


def _is_signed(text: str, author: str) -> bool:
    """Whether some lines are tagged as the author's, as by "[Ada Finch] Yes", "Ada: yes" or "AF> yes"."""
    if not (names := re.findall(r"\w+", author)):
        return False
    initials = "".join(name[0] for name in names)
    name = f"(?:{'|'.join(sorted({*names, initials, initials[::-1]} if len(names) > 1 else names))})"
    tag = rf"{name}(?:[ ,.-]+{name}){{0,3}}"
    return bool(re.search(rf"(?im)\[{tag}[]:]|^[^\w\n]*{tag} ?[:>]+ *\S", text))
