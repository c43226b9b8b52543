"""Word documents."""

from email.message import EmailMessage

import pytest

from reading_tools import article, from_bytes, outline, zipped


def paragraph(text, properties="", run=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:rPr>{run}</w:rPr><w:t>{text}</w:t></w:r></w:p>"


def styled(text, style):
    return paragraph(text, f'<w:pStyle w:val="{style}"/>')


def docx(*body, styles=None, **parts):
    """Each of the parts is linked by its name, in which _ stands for a dot."""
    links = "".join(f'<Relationship Id="{name}" Target="{name.replace("_", ".")}"/>' for name in parts)
    known = "".join(f'<w:style w:styleId="{name}">{style}</w:style>' for name, style in (styles or {}).items())
    files = {f"word/{name.replace('_', '.')}": data for name, data in parts.items() if data} | {
        "word/document.xml": f'<w:document xmlns:w="w" xmlns:r="r"><w:body>{"".join(body)}</w:body></w:document>',
        "word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>",
        "word/styles.xml": f'<w:styles xmlns:w="w">{known}</w:styles>',
    }
    return zipped(files)


def test_docx_reads_as_if_its_changes_were_accepted():
    body = """<w:document xmlns:w="w"><w:body>
        <w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>Plan</w:t></w:r></w:p>
        <w:p><w:r><w:t>Sp</w:t></w:r> <w:r><w:t>lit</w:t><w:tab/><w:instrText>PAGE</w:instrText></w:r>
        <w:moveFrom><w:r><w:t>old</w:t></w:r></w:moveFrom><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>Cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>"""
    assert article("a.docx", zipped({"word/document.xml": body})) == ("Plan", ["Plan", "Split new", "Cell"])
    assert from_bytes("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99)).kinds == ["encrypted or old Office file"]
    assert from_bytes("a.docx", zipped({"a": "b"})).kinds == ["damaged docx file"]


def test_headings_come_from_styles_in_any_language_and_from_outline_levels():
    styles = {
        "Titel": '<w:name w:val="Title"/>',
        "berschrift1": '<w:name w:val="heading 1"/>',
        "Mine": '<w:name w:val="Mine"/><w:basedOn w:val="Base"/>',
        "Base": '<w:basedOn w:val="Mine"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr>',
        "Contents": '<w:basedOn w:val="Base"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>',
    }
    body = [styled(name, name) for name in ("Titel", "Contents", "berschrift1", "Mine", "Heading3", "Normal")]
    body.append(paragraph("Own", '<w:outlineLvl w:val="3"/>'))
    (found,) = from_bytes("a.docx", docx(*body, styles=styles)).documents
    assert (found["title"], outline(found)) == ("Titel", [("berschrift1", 1), ("Mine", 2), ("Heading3", 3), ("Own", 4)])


def test_hidden_text_is_left_out():
    hidden = [paragraph("a", run="<w:vanish/>"), paragraph("b", run='<w:rStyle w:val="Note"/>'), styled("c", "Note")]
    shown = [
        paragraph("d", '<w:pStyle w:val="Note"/>', '<w:vanish w:val="0"/>'),
        paragraph("e", "<w:rPr><w:vanish/></w:rPr>"),
    ]
    assert article("a.docx", docx(*hidden, *shown, styles={"Note": "<w:rPr><w:vanish/></w:rPr>"}))[1] == ["d", "e"]


@pytest.mark.parametrize(("kind", "expected"), [("drop", ["Fish"]), ("margin", ["Fish"]), ("none", ["F", "ish"])])
def test_a_drop_cap_joins_its_word(kind, expected):
    assert article("a.docx", docx(paragraph("F", f'<w:framePr w:dropCap="{kind}"/>'), paragraph("ish")))[1] == expected


def mht():
    message = EmailMessage()
    message.set_content("<p>Café</p><p>two</p>", "html", cte="quoted-printable")
    return bytes(message)


@pytest.mark.parametrize(
    ("tag", "name", "data"),
    [
        ("altChunk", "a_html", "<p>Café<p>two"),
        ("altChunk", "a_mht", mht()),
        ("altChunk", "a_txt", "Café\r\ntwo".encode("utf-16")),
        ("altChunk", "a_dat", docx(paragraph("Café"), paragraph("two"))),
        ("OLEObject", "a_docx", docx(paragraph("Café"), paragraph("two"))),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)
def test_embedded_parts_are_read_in_their_place(tag, name, data):
    file = docx(paragraph("Before"), f'<w:{tag} r:id="{name}"/>', paragraph("After"), **{name: data})
    assert article("a.docx", file)[1] == ["Before", "Café", "two", "After"]


@pytest.mark.parametrize("data", ["{\\rtf1 words}", "", b"PK and no more"])
def test_an_embedded_part_that_cannot_be_read_is_reported(data):
    found = from_bytes("a.docx", docx(paragraph("Before"), '<w:altChunk r:id="a_rtf"/>', a_rtf=data))
    assert (found["text"], found.lost) == (["Before"], ["embedded part not read"])


def cite(number, kind="footnote"):
    return f'<w:r><w:{kind}Reference w:id="{number}"/></w:r>'


def words(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def notes(*bodies, kind="footnote"):
    each = (f'<w:{kind} w:id="{number}">{body}</w:{kind}>' for number, body in enumerate(bodies, 1))
    return f'<w:{kind}s xmlns:w="w" xmlns:r="r">{"".join(each)}</w:{kind}s>'


def test_notes_follow_the_paragraph_that_cites_them():
    heading = f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{words("Law")}{cite(1, "endnote")}</w:p>'
    body = f"<w:p>{words('Rent')}{cite(2)}{words(' is due.')}{cite(1)}{cite(2)}</w:p>"
    field = "<w:p><w:r><w:instrText>REF x</w:instrText><w:t>Ibid.</w:t></w:r></w:p>"
    parts = {"footnotes_xml": notes(field, paragraph("Monthly.") + paragraph("In cash."))}
    parts["endnotes_xml"] = notes(paragraph("As amended."), kind="endnote")
    (found,) = from_bytes("a.docx", docx(heading, body, paragraph("End"), **parts)).documents
    assert found["text"].split("\n\n") == ["Law", "As amended.", "Rent is due.", "Monthly.", "In cash.", "Ibid.", "End"]
    assert outline(found) == [("Law", 1)]


def test_a_note_goes_with_its_deleted_mark_and_moves_with_a_moved_one():
    old = f"<w:p>{words('Old')}<w:del>{cite(1)}</w:del><w:moveFrom>{cite(2)}</w:moveFrom></w:p>"
    new = f"<w:p>{words('New')}<w:moveTo>{cite(2)}</w:moveTo></w:p>"
    file = docx(old, new, footnotes_xml=notes(paragraph("Deleted"), paragraph("Moved"), paragraph("Never cited")))
    assert article("a.docx", file)[1] == ["Old", "New", "Moved"]


def test_notes_that_are_cut_short_damage_the_file():
    file = docx(f"<w:p>{words('Rent')}{cite(1)}</w:p>", footnotes_xml=notes(paragraph("Monthly."))[:-30])
    assert from_bytes("a.docx", file).kinds == ["invalid XML"]


def test_smartart_gives_its_words():
    drawing = f'<w:p>{words("Steps")}<w:r><w:drawing><w:relIds r:dm="data_xml"/></w:drawing></w:r></w:p>'
    data = "<dataModel><pt><t><p><r><t>Plan</t></r></p></t></pt><pt><t><p><r><t>Build</t></r></p></t></pt></dataModel>"
    assert article("a.docx", docx(drawing, paragraph("End"), data_xml=data))[1] == ["Steps", "Plan", "Build", "End"]
