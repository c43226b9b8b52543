"""Files that are one document each: paragraphs between blank lines, and a title."""

import io

import pytest

from reading_tools import from_bytes, zipped


def article(name, data):
    found = from_bytes(name, data)
    assert found.rejected == []
    return found["title"][0], found["text"][0].split("\n\n")


PROSE = [
    f"The {name} carries its sediment down to the sea, as is well known to all who live beside it and fish in it."
    for name in ("Rhine", "Danube", "Nile")
]


def test_a_web_page_loses_its_furniture():
    page = f"""<html><head><title>The  page</title><style>p {{}}</style><body><nav>Home</nav>
        <div class="top menu"><a href="/">About</a></div><div class="layout sidebar"><article><h2>Heading</h2>
        <p>{PROSE[0]}<p>One <b>bo</b>ld\nword &amp; <code>some\ncode</code><script>let x = "<p>"</script><p>{PROSE[1]}
        <ul><li>Item<li>Next</ul><pre>if a:\n  b</pre><table><tr><td>a<td>b</table><p>{PROSE[2]}</article></div>
        <div id="comments"><p>What a fine piece this is, and how well written.</div><footer>Legal</footer>"""
    expected = ["Heading", PROSE[0], "One bold word & some code", PROSE[1], "Item", "Next", "if a:\n  b", "a b"]
    assert article("a.html", page) == ("The page", [*expected, PROSE[2]])


@pytest.mark.parametrize("parts", [PROSE, ["One.", "Two.", "Three."]])
@pytest.mark.parametrize(
    "layout",
    [
        "<h1>Head</h1><p>{}<p>{}<ul><li>{}</ul>",
        "<h1>Head</h1><div>{}</div><div>{}</div><div>{}</div>",
        "<nav>Home</nav><main><h1>Head</h1>{}<br><br>{}<br> <br>{}</main>",
        "<html><body><h1>Head</h1><p>{}<p>{}</body></html><p>{}",
    ],
)
def test_plain_pages_keep_their_paragraphs(layout, parts):
    assert article("a.html", layout.format(*parts)) == ("Head", ["Head", *parts])


def test_a_short_page_loses_what_is_hidden():
    assert article("a.html", "<main>One<br><br>Two<span hidden>Secret</span></main>")[1] == ["One", "Two"]


def test_html_may_declare_its_encoding_and_leave_tags_open():
    assert article("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2"))[1] == ["Łódź"]
    assert article("a.html", "".join(f"<div><font>w{n}" for n in range(200)))[1] == [f"w{n}" for n in range(200)]
    assert from_bytes("a.html", "<div><font>word" * 2000).kinds == ["nested too deeply"]


def test_markdown_loses_its_marks():
    text = "---\ntitle: 'Notes'\n---\n# Head\nA *hard*\nwrapped [link](other.md) ![](a.png)\n\n- one\n- two\n"
    assert article("a.md", text) == ("Notes", ["Head", "A hard wrapped link", "one", "two"])
    text = "# The `x`\n|a|b<br>c|\n|-|-|\n\n```\nif a:\n  b\n```\n<!-- note -->\n<div>Raw &amp; <b>bold</b></div>"
    assert article("a.md", text) == ("The x", ["The x", "a b c", "if a:\n  b", "Raw & bold"])
    assert from_bytes("a.md", "Start\n\n" + ">" * 200 + " deep").kinds == ["nested too deeply"]


def test_a_tag_in_markdown_prose_takes_no_text_with_it():
    text = "Add a <script> tag.\n\nA List<Object> comes back."
    assert article("a.md", text)[1] == ["Add a tag.", "A List comes back."]


def test_jats_gives_its_abstract_and_body():
    text = """<!DOCTYPE article PUBLIC "-//NLM//DTD" "absent.dtd"><article><front><article-meta><title-group>
        <article-title>On <italic>mice</italic></article-title></title-group><aff>Institute</aff>
        <abstract><p>Summary&mdash;short.</p></abstract></article-meta></front><body><sec><label>1</label>
        <title>Methods</title><p>H<sub>2</sub>O<fig><caption><p>Legend</p></caption></fig> flows.</p></sec></body>
        <back><ref-list>References</ref-list></back></article>"""
    assert article("a.xml", text) == ("On mice", ["Summary—short.", "Methods", "H2O flows."])


def test_other_xml_gives_all_its_text():
    text = "<doc><title>T</title><part><line>One <name>two</name>.</line><line><![CDATA[a < b]]></line></part></doc>"
    assert article("a.xml", text) == ("T", ["T", "One two.", "a < b"])


def test_xml_entities_are_bounded_and_never_fetched(tmp_path):
    (tmp_path / "other.txt").write_text("outside")
    declared = f'<!DOCTYPE d [<!ENTITY far SYSTEM "{(tmp_path / "other.txt").as_uri()}"><!ENTITY near "inside">]>'
    assert article("a.xml", f"{declared}<d>&near; &far;</d>")[1] == ["inside &far;"]
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    nested = f'<!DOCTYPE d [<!ENTITY e0 "x">{laughs}]><d>&e9;</d>'
    repeated = f'<!DOCTYPE d [<!ENTITY a "{"x" * 1000}">]><d>{"&a;" * 20_000}</d>'
    kinds = [from_bytes("a.xml", text).kinds for text in (nested, repeated, "<a>" * 300, "<a><b></a>")]
    assert kinds == [["unsafe XML"], ["unsafe XML"], ["nested too deeply"], ["invalid XML"]]


def test_xml_may_use_the_entities_of_html_and_undeclared_prefixes():
    assert article("a.xml", "<d><x:p>caf&eacute; &LT; th&#233; &amp;amp;</x:p></d>")[1] == ["café < thé &amp;"]


def test_docx_reads_as_if_its_changes_were_accepted():
    body = """<w:document xmlns:w="w"><w:body>
        <w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>Plan</w:t></w:r></w:p>
        <w:p><w:r><w:t>Sp</w:t></w:r> <w:r><w:t>lit</w:t><w:tab/><w:instrText>PAGE</w:instrText></w:r>
        <w:moveFrom><w:r><w:t>old</w:t></w:r></w:moveFrom><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>Cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>"""
    assert article("a.docx", zipped({"word/document.xml": body})) == ("Plan", ["Plan", "Split new", "Cell"])
    assert from_bytes("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99)).kinds == ["encrypted or old Office file"]
    assert from_bytes("a.docx", zipped({"a": "b"})).kinds == ["damaged docx file"]


def pdf(pages, **options):
    """Each page is its lines from the top; an empty line is a gap."""
    pytest.importorskip("pypdfium2")
    canvas = pytest.importorskip("reportlab.pdfgen.canvas").Canvas(buffer := io.BytesIO(), **options)
    canvas.setTitle("Rivers")
    for number, lines in enumerate(pages, 1):
        canvas.drawString(72, 800, f"Water Review, page {number}")
        for row, line in enumerate(lines):
            canvas.drawString(72 + 20 * line.startswith("\t"), 740 - 14 * row, line.strip())
        canvas.drawString(290, 30, str(number))
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def test_pdf_is_reflowed_without_headers_and_hyphens():
    first = [
        "A well-known river carries its sedi-",
        "ment to the sea, as is very well-",
        "known to all who live there.",
    ]
    first += ["", "The second paragraph runs on and", "on until it reaches the end of the"]
    second = ["page, and goes on to the next one.", "\tAn indented line starts a third."]
    assert article("a.pdf", pdf([first, second])) == (
        "Rivers",
        [
            "A well-known river carries its sediment to the sea, as is very well-known to all who live there.",
            "The second paragraph runs on and on until it reaches the end of the page, and goes on to the next one.",
            "An indented line starts a third.",
        ],
    )


def test_pdfs_without_readable_text_say_why():
    files = [pdf([[], []]), pdf([["Words"]], encrypt="password"), b"%PDF-1.4 and no more"]
    assert [from_bytes("a.pdf", data).kinds for data in files] == [
        ["scanned PDF"],
        ["encrypted PDF"],
        ["damaged PDF file"],
    ]
