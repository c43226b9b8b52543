"""Files that are one document each: paragraphs between blank lines, and a title."""

from html import escape

import pytest

from reading_tools import article, from_bytes, outline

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
    expected = ["Heading", PROSE[0], "One bold word & some code", PROSE[1], "Item", "Next", "if a:\n  b", "a | b"]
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


STORY = [f"{sentence} {sentence.replace('sediment', 'silt')}" for sentence in PROSE]
BANNER = [
    f"We and our partners store {what} on your device, to count your visits and to choose the notices that you "
    "see here. You may change your mind at any time."
    for what in ("cookies", "numbers")
]


def page(layout):
    story, banner = ("".join(f"<p>{text}</p>" for text in texts) for texts in (STORY, BANNER))
    return layout.format(story=story, banner=banner)


@pytest.mark.parametrize(
    "layout",
    [
        "<main>{banner}</main><main>{story}</main>",
        "<div id=app aria-hidden=true>{story}</div><div role=dialog>{banner}</div>",
        "<div aria-hidden=true><main>{story}</main></div><div class=consent>{banner}</div>",
        "{banner}<div class='content sidebar right'><article>{story}</article></div>",
        "{banner}<nav><a href=/>Home</a><article>{story}</article>",
        "<main>{banner}<section id=social-history><h2>2. Social history</h2>{story}</section></main>",
        "<main>{banner}<div class=metadata><details><summary>More</summary>{story}</details></div></main>",
        "<form>{story}</form>",
        "<div class='layout has-sidebar'>{story}</div><div>{banner}</div>",
    ],
)
def test_no_wrapper_hides_an_article(layout):
    assert [text for text in article("a.html", page(layout))[1] if text in STORY] == STORY


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.html", "<main>{banner}</main><aside>{story}{story}</aside>"),
        ("a.xml", "<article><front/><body><p>See below.</p><table-wrap>{story}</table-wrap></body></article>"),
    ],
)
def test_a_file_that_gives_little_of_its_text_says_so(name, layout):
    assert from_bytes(name, page(layout)).lost == ["little text"]


def test_a_manual_keeps_its_headings_and_short_sentences():
    manual = page("""<div class=titlepage><div><h1><a name=top></a>Rivers</h1></div></div>{story}
        <h2><a href=#use>Their <code>use</code></a><a href=#use>¶</a></h2>
        <dl><dt>flows()<dd><p>Gives <a href=t.html>True</a> or <a href=f.html>False</a>
        since <time>May</time>, if it flows.</dl>""")
    (found,) = from_bytes("a.html", manual).documents
    assert outline(found) == [("Rivers", 1), ("Their use", 2)]
    assert found["text"].endswith("flows()\n\nGives True or False since May, if it flows.")
    assert outline(from_bytes("a.html", "<h3>Short</h3>page").documents[0]) == [("Short", 3)]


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
    assert article("a.md", text) == ("The x", ["The x", "a | b c", "if a:\n  b", "Raw & bold"])
    assert from_bytes("a.md", "Start\n\n" + ">" * 200 + " deep").kinds == ["nested too deeply"]


def test_a_tag_in_markdown_prose_takes_no_text_with_it():
    prose = ["Add a <script> tag.", "A List<Object> comes back.", "<style> sets the look.", "<title> names it."]
    prose += ["<!-- opens a comment.", "<?php opens code.", "<nav> holds links."]
    text = "\n\n".join([*prose, "Press <kbd>Q</kbd>.", "<style>\np {}\n</style>", "A wrapped\n<script> tag."])
    assert article("a.md", text)[1] == [*prose, "Press Q.", "A wrapped <script> tag."]


def test_prose_between_two_rules_is_no_front_matter():
    assert article("a.md", "---\nNote: one.\n\nTwo.\n\n---\n\nThree.")[1] == ["Note: one.", "Two.", "Three."]
    assert article("a.md", "---\ntags:\n- a\n\n# why\nlast update: [\n  b\n]\n---\nText.")[1] == ["Text."]


def test_jats_gives_its_abstract_and_body():
    text = """<!DOCTYPE article PUBLIC "-//NLM//DTD" "absent.dtd"><article><front><article-meta><title-group>
        <article-title>On <italic>mice</italic></article-title></title-group><aff>Institute</aff>
        <abstract><p>Summary&mdash;short.</p></abstract></article-meta></front><body><sec><label>1</label>
        <title>Methods</title><p>H<sub>2</sub>O<fig><caption><p>Legend</p></caption></fig> flows.</p></sec></body>
        <back><ref-list>References</ref-list></back></article>"""
    assert article("a.xml", text) == ("On mice", ["Summary—short.", "Methods", "H2O flows."])


def test_jats_gives_the_notes_that_its_prose_cites_and_its_appendices():
    text = """<article><front><article-meta><contrib><xref rid="c"/></contrib></article-meta></front><body>
        <table-wrap><caption><p>Rents<xref rid="a"/></p></caption></table-wrap>
        <p>Rent<sup><xref ref-type="fn" rid="a b">1</xref></sup>, due<fn><label>*</label><p>In May.</p></fn> now.</p>
        <p>Paid<xref rid="d">3</xref>.</p></body><back><app-group><app><title>Proofs</title><p>By induction.</p></app>
        </app-group><fn-group><fn id="a"><label>1</label><p>Monthly.</p></fn><fn id="b"><p>In cash.</p></fn>
        <fn id="c"><p>No competing interests.</p></fn><fn id="d"><p>Late.</p></fn></fn-group></back>
        <floats-group><boxed-text><p>A box.</p></boxed-text></floats-group></article>"""
    (found,) = from_bytes("a.xml", text).documents
    body = ["Rent, due now.", "In May.", "Monthly.", "In cash.", "Paid.", "Late."]
    assert found["text"].split("\n\n") == [*body, "Proofs", "By induction.", "A box."]
    assert outline(found) == [("Proofs", 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rent[^1] is due.\n\nEnd.[^1]\n\n[^1]: Ibid.", ["Rent is due.", "Ibid.", "End."]),
        ("# Law[^a]\n\nEnd.\n\n[^a]: One.\n\n    *Two.*", ["Law", "One.", "Two.", "End."]),
        ('1. Pay[^"><nav>]\n2. Go\n\n[^"><nav>]: Cash', ["1. Pay", "Cash", "2. Go"]),
        ("Match [^a-z].\n\n[^1]: Uncited", ["Match [^a-z].", "Uncited"]),
        ("End.\n\n[^1]: One[^1][^2]\n\n[^2]: Two[^1]", ["End.", "One", "Two"]),
        ("Rent[^1]\n\nEnd.\n\n[^1]: One\n\n[^1]: Again", ["Rent", "Again", "End.", "One"]),
    ],
)
def test_no_markdown_footnote_is_lost(text, expected):
    assert article("a.md", text)[1] == expected


def test_jats_keeps_headings_and_parts_citations_from_words():
    one, two = (f'<xref ref-type="bibr">{n}</xref>' for n in (1, 2))
    text = f"""<article><front/><body><sec><title>Results</title><sec><title>Mice</title><p>Cells<sup>{one},{two}</sup>
        grow.<xref><sup>3</sup></xref><sup>,</sup><xref><sup>4</sup></xref>
        In 1 m<sup>2</sup> mice{one} die [{two}].</p>
        <list><title>No section</title></list></sec></sec></body></article>"""
    (found,) = from_bytes("a.xml", text).documents
    assert found["text"].split("\n\n")[2] == "Cells grow. In 1 m2 mice 1 die [2]."
    assert outline(found) == [("Results", 1), ("Mice", 2)]


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.rss", "<rss><channel><item><description>{escaped}</description></item></channel></rss>"),
        ("a.xml", "<rss><item><content:encoded><![CDATA[{raw}]]></content:encoded></item></rss>"),
        ("a.atom", '<feed><entry><content type="html">{escaped}</content></entry></feed>'),
        ("a.xml", "<posts><body>{escaped}</body></posts>"),
    ],
)
def test_html_inside_xml_loses_its_tags(name, layout):
    raw = '<p class="a">It&#8217;s <b>one</b>.</p><img src="x.png">Two'
    assert article(name, layout.format(raw=raw, escaped=escape(raw)))[1] == ["It’s one.", "Two"]


def test_a_listing_of_html_stays():
    assert article("a.xml", "<book><programlisting>&lt;p>a&lt;/p></programlisting></book>")[1] == ["<p>a</p>"]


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
