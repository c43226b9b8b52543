"""Files that are one document each: paragraphs between blank lines, and a title."""

import io

import pytest

from reading_tools import from_bytes, zipped


def article(name, data):
    found = from_bytes(name, data)
    assert found.rejected == []
    return found["title"][0], found["text"][0].split("\n\n")


def test_html_loses_its_furniture():
    page = """<html><head><title>The  page</title><style>p {}</style><body>
        <header><h1>Site</h1></header><nav>Home</nav><div class="top menu">About</div>
        <article><header><h2>Heading</h2></header><p>One <b>bo</b>ld
        word &amp; more<p hidden>Secret<p>Two<br>lines<br> <br>Three<script>let x = "<p>"</script>
        <ul><li>Item<li>Next</ul><table><tr><td>a<td>b</table></article><footer>Legal</footer>Last &amp"""
    expected = ["Heading", "One bold word & more", "Two lines", "Three", "Item", "Next", "a b", "Last &"]
    assert article("a.html", page) == ("The page", expected)
    assert article("a.html", "<div>Offer</div><main><h1>Head</h1>Body</main>") == ("Head", ["Head", "Body"])


def test_html_may_declare_its_encoding_and_leave_tags_open():
    assert article("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2"))[1] == ["Łódź"]
    assert article("a.html", "<div><font>word" * 2000)[1] == ["word"] * 2000


def test_markdown_loses_its_marks():
    text = "---\ntitle: 'Notes'\n---\n# Head\nA *hard*\nwrapped [link](other.md) ![](a.png)\n\n- one\n- two\n"
    assert article("a.md", text) == ("Notes", ["Head", "A hard wrapped link", "one", "two"])
    assert from_bytes("a.md", "Start\n\n" + ">" * 200 + " deep").kinds == ["nested too deeply"]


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
    assert article("a.xml", f"{declared}<d>&near; &far;</d>")[1] == ["inside"]
    nested = '<!DOCTYPE d [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><d>&b;</d>'
    repeated = f'<!DOCTYPE d [<!ENTITY a "{"x" * 1000}">]><d>{"&a;" * 2000}</d>'
    kinds = [from_bytes("a.xml", text).kinds for text in (nested, repeated, "<a>" * 300, "<a><b></a>")]
    assert kinds == [["unsafe XML"], ["unsafe XML"], ["nested too deeply"], ["invalid XML"]]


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
