"""The views for notebooks."""

from html.parser import HTMLParser

from report_tools import HOSTILE, Collection, overlapping
from segspark.report import document_html, framed, topic_table_html


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text.strip())


def shown(collection):
    return Parsed(document_html(collection.documents[0], collection.passages[::-1], collection.topics()))


def test_the_table_lists_topics_largest_first():
    collection = Collection(labels={4: "bees", 9: "ships"})
    collection.add("a", (4, "One."), (9, "Two."), (9, "Three."), (9, "Four."))
    cells = Parsed(topic_table_html(collection.topics())).texts[4:]
    assert cells == ["9", "ships", "75.0%", "1", "ships, term9", "4", "bees", "25.0%", "1", "bees, term4"]


def test_a_document_has_each_passage_once_under_its_best_topic():
    collection = Collection(labels={4: "bees", 9: "ships"})
    collection.add("a", (4, "🐝🐝 hum."), (None, "* * *"), (9, "⛵ sails."), title="Notes")
    collection.passages.append(collection.passages[0] | {"topic": 9, "score": 0.1})
    assert shown(collection).texts == [
        "Notes",
        *("4", "bees", "· score 0.50", "🐝🐝 hum."),
        *("No topic", "* * *"),
        *("9", "ships", "· score 0.50", "⛵ sails."),
    ]


def test_overlapping_passages_show_their_text_once_under_all_their_topics():
    texts = [text for text in shown(overlapping()).texts[1:] if text[0].isalpha()]
    assert texts == [
        *("weather", "Rain.", "grain", "Corn 🌽.", "wheat", "grain", "Wheat."),
        *("prices", "grain", "Oats cost.", "prices", "So dear."),
    ]


def test_a_huge_document_says_that_it_is_cut_short():
    collection = Collection()
    collection.add("a", (0, "x" * 300_000), (1, "The end."))
    parsed = shown(collection)
    assert parsed.texts[-2:] == ["x" * 250_000, "Cut short: the first 250,000 of 300,010 characters."]
    assert [attributes["title"] for _, attributes in parsed.tags if "title" in attributes] == ["subject 0", "subject 1"]


def test_hostile_strings_stay_text():
    collection = Collection(labels={0: HOSTILE})
    collection.add("a", (0, HOSTILE), title=HOSTILE)
    for parsed in shown(collection), Parsed(topic_table_html(collection.topics())):
        assert HOSTILE in parsed.texts
        assert not {"script", "img"} & {tag for tag, _ in parsed.tags}
        assert not any("onerror" in attributes for _, attributes in parsed.tags)


def test_the_frame_holds_the_page_in_a_sandbox():
    ((tag, attributes),) = Parsed(framed(HOSTILE)).tags
    assert (tag, attributes["srcdoc"], attributes["sandbox"]) == ("iframe", HOSTILE, "allow-scripts")
