import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import segspark
from segspark.cli import main, run
from segspark.cli.arguments import COMMANDS, parse
from tools import ROOT, cluster, command, rows, run_of, write_jsonl


def test_progress_goes_to_stderr_and_the_summary_to_stdout(corpus, tmp_path, capsys):
    assert run(["cluster", str(corpus), "-o", str(tmp_path / "out"), "--engine", "local"]) is None
    printed = capsys.readouterr()
    assert "60 records: 60 documents, 0 rejected; 360 segments; 4 topics, 2.0 a document" in printed.out
    assert all(topic["label"] in printed.out for topic in rows(tmp_path / "out" / "topics"))
    stages = [stage["name"] for stage in run_of(tmp_path / "out")["stages"]]
    assert re.findall(r"^\d{4}-\S+Z INFO segspark: (.*)$", printed.err, re.MULTILINE) == stages


def test_a_command_keeps_nanoseconds(tmp_path):
    took = pa.array([5_000_000_001], pa.duration("ns"))
    pq.write_table(pa.table({"text": ["One short text."], "took": took}), tmp_path / "in.parquet")
    assert command("segment", tmp_path / "in.parquet", "-o", tmp_path / "out", "--keep", "took") == 0
    assert [row["took"] for row in rows(tmp_path / "out" / "documents")] == ["0 days 00:00:05.000000001"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "0"], "'k' cannot be '0'; give a whole number from 1 to 10000 or auto"),
        (["--tolerance", "2"], "a number from 0 to 1"),
        (["--weighting", "tf"], "one of auto, spread, stf-idf"),
        (["--language", "elvish"], "unknown language"),
        (["--preset", "best"], "give paper"),
        (["--sed", "1"], "did you mean --seed"),
        (["--text-col", "body"], "no 'body' (the columns are id, text, labels, parts)"),
        (["--config", "absent.toml"], "cannot read the settings file"),
        (["--previous", "absent"], "no model at"),
        (["--master", "local"], "drop"),
        (["--sets", "2", "--sets-col", "labels"], "drop one"),
        (["--tables", "t_"], "need Spark"),
        (["absent.jsonl"], "no such file"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(corpus, tmp_path, capsys, arguments, message):
    assert command("cluster", corpus, "-o", tmp_path / "out", *arguments) == 2
    printed = capsys.readouterr().err
    assert printed.count("\n") == 1
    assert message in printed
    assert list(tmp_path.iterdir()) == []


def test_flags_override_the_file_which_overrides_the_preset(corpus, tmp_path, capsys):
    (tmp_path / "c.toml").write_text('preset = "paper"\rk\u00a0= 3\nweighting = "stf-idf"\nseed = 5\n', "utf-8-sig")
    assert command("cluster", corpus, "-o", tmp_path / "out", "--config", tmp_path / "c.toml", "--seed", 6) == 0
    settings = run_of(tmp_path / "out")["settings"]
    assert [settings[name] for name in ("k", "mapping", "weighting", "seed")] == [3, "any", "stf-idf", 6]
    tagging = "assign", corpus, "--model", tmp_path / "out", "-o", tmp_path / "tags", "--config", tmp_path / "c.toml"
    assert (command(*tagging, "--language", "german"), command(*tagging, "--sentences", "lines")) == (2, 0)
    (tmp_path / "c.toml").write_text("wieghting = 1")
    assert command("cluster", corpus, "-o", tmp_path / "o", "--config", tmp_path / "c.toml") == 2
    assert "did you mean 'weighting'" in capsys.readouterr().err


def test_the_examples_in_conf_are_valid(corpus):
    assert cluster(corpus, config=ROOT / "conf" / "example.toml").run["settings"]["k"] == 30
    task = json.loads((ROOT / "conf" / "databricks-job.json").read_text())["tasks"][0]["python_wheel_task"]
    assert parse(task["parameters"])["command"] == "assign"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_a_job_script_and_its_settings_in_the_docs(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert f"usage: segspark {name}" in capsys.readouterr().out
    assert f'submitted("{name}")' in (ROOT / "jobs" / f"{name}.py").read_text()
    manual = (ROOT / "docs" / "reference" / "settings.md").read_text()
    assert [key for group in COMMANDS[name][1] for key in group.names() if f"`{key}`" not in manual] == []


@pytest.mark.slow
def test_the_demo_finds_topics_that_a_reader_knows(tmp_path):
    assert command("demo", "-o", tmp_path / "out") == 0
    terms = " ".join(term for topic in rows(tmp_path / "out" / "topics") for term in topic["terms"])
    assert all(word in terms for word in ("treaty", "currency", "constitution", "soviet", "jobs"))
    assert min(row["time"] for row in rows(tmp_path / "out" / "memberships")).year == 1790


def test_evaluate_scores_topics(fitted, records, corpus, tmp_path, capsys):
    fitted.save(tmp_path / "out")
    assert command("evaluate", tmp_path / "out", "--truth", corpus, "--partitions", 3) == 0
    scores = json.loads(capsys.readouterr().out)
    assert [scores[name] for name in ("mcc", "f1", "macro_f", "micro_f", "diversity")] == [1] * 5
    assert scores["npmi"] > 0.3 > scores["trivial"]["mcc"]
    (tmp_path / "truth.csv").write_text(
        "id,tags\n" + "".join(f"{r['id']},{r['labels'][0]};{r['labels'][1]}\n" for r in records)
    )
    assert segspark.evaluate(tmp_path / "out", tmp_path / "truth.csv", labels_col="tags", engine="local") == scores
    with pytest.raises(segspark.InputError, match="no id of the truth"):
        segspark.evaluate(tmp_path / "out", [r | {"id": "x" + r["id"]} for r in records], engine="local")


def test_evaluate_maps_an_over_clustering(records, tmp_path):
    cluster(records, 12, preset="paper").save(tmp_path / "out")
    scores = segspark.evaluate(tmp_path / "out", records, engine="local")
    assert scores["mapped"]["recall"] > scores["recall"]


def test_segment_and_evaluate(records, tmp_path):
    lines = [
        r | {"text": r["text"].replace("\n\n", "\n").replace(". ", ".\n"), "boundaries": [12], "n": 2}
        for r in records[:9]
    ]
    path = write_jsonl(tmp_path / "lines.jsonl", lines)
    assert command("segment", path, "-o", tmp_path / "out", "--sentences", "lines", "--segments-col", "n") == 0
    assert run_of(tmp_path / "out")["counts"]["segments"] == len(rows(tmp_path / "out" / "segments")) == 18
    scores = segspark.evaluate(tmp_path / "out", path, engine="local")
    assert scores["pk"] < 5 < scores["pk_of_never_cutting"]


def test_segment_one_text(records):
    text = records[0]["text"].replace("\n\n", "  ")
    first, second = segspark.segment(text, segments=2)
    assert (first.start, second.end) == (0, len(text))
    assert text[second.start :] == "  ".join(text.split("  ")[3:])
    assert segspark.segment(" ") == []


def test_a_result_in_a_notebook(records):
    with cluster([record | {"title": "<b>t</b>"} for record in records], 4) as result:
        assert result.topics["label"][0] in result._repr_html_()
        assert "<iframe" in result.show_report()._repr_html_()
        assert "&lt;b&gt;t" in result.show_document(records[0]["id"])
        best = result.topic_passages(1, limit=3)
        assert best["score"].tolist() == result.passages.query("topic == 1")["score"].nlargest(3).tolist()
        assert all(text in "".join(record["text"] for record in records) for text in best["text"])
    with pytest.raises(segspark.SegsparkError, match="closed"):
        result.show_report()


def test_an_empty_batch_has_no_passages_and_no_documents(fitted):
    with fitted.model.assign([], engine="local") as result:
        best = result.topic_passages(0)
        assert (len(best), list(best)) == (0, list(fitted.topic_passages(0)))
        assert "<iframe" in result.show_report()
        with pytest.raises(segspark.InputError, match="no document 'a'"):
            result.show_document("a")


@pytest.mark.parametrize("column", ["body", "text"])
def test_the_lsa_corpus_has_the_inputs_encoding_and_its_text_column_or_a_plain_one(records, corpus, tmp_path, column):
    def lsa(path, **reading):
        documents = [{reading.get("text_col", "text"): records[0]["text"]}]
        return segspark.segment(documents, segmenter="cwm", lsa_corpus=str(path), engine="local", **reading).run["lsa"]

    # In UTF-7 this spells an a, and without the encoding it breaks the words.
    lines = "".join(json.dumps({column: record["text"]}) + "\n" for record in records)
    (tmp_path / "corpus.jsonl").write_text(lines.replace("a", "+AGE-"))
    assert lsa(tmp_path / "corpus.jsonl", text_col="body", encoding="utf-7") == lsa(corpus)


def test_help_has_the_main_settings_first_and_those_of_the_papers_last(capsys):
    with pytest.raises(SystemExit):
        main(["cluster", "--help"])
    order = [
        "main settings:",
        "-k",
        "--text-col",
        "reading:",
        "running:",
        "tuning",
        "--trials",
        "reproducing",
        "--unit",
    ]
    printed = capsys.readouterr().out
    places = [re.search(rf"^ *{each}[\s,]", printed, re.MULTILINE).start() for each in order]
    assert places == sorted(places)


def test_a_span_is_a_record_that_unpacks_as_its_start_and_end():
    (span,) = segspark.segment("Bees fill the hive with honey.")
    assert list(span) == [span.start, span.end] == [0, 30]
    assert span == segspark.Span(0, 30, span.title, None)


def test_a_refit_drops_the_earlier_settings_that_rule_out_the_given_ones(records, caplog):
    model = cluster(records[:20], 2, segments=3, sets=2, seed=7).model
    settings = cluster(records[:20], previous=model, segmenter="paragraphs").model.settings
    assert [settings[name] for name in ("segmenter", "segments", "sets", "seed")] == ["paragraphs", None, 2, 7]
    assert "segments gives way" in caplog.text
    counted = [record | {"n": 2} for record in records[:20]]
    settings = cluster(counted, previous=model, segments_col="n", sets_col="n").model.settings
    assert (settings["segments"], settings["sets"]) == (None, "auto")


def test_an_empty_value_unsets_a_setting_of_the_previous_fit(records, corpus, tmp_path):
    cluster(records[:20], 2, max_words=40).model.save(tmp_path / "model")
    assert command("cluster", corpus, "-o", tmp_path / "out", "--previous", tmp_path / "model", "--max-words", "") == 0
    assert run_of(tmp_path / "out")["settings"]["max_words"] is None
