"""Write stored results in today's format: `python tests/stored/write.py`."""

from pathlib import Path

import segspark
from segspark.store.model_format import FORMAT

STORED = Path(__file__).parent
SMALL = {"vocabulary": 1200, "dimensions": 12, "engine": "local"}
TOPICS = {"War": ["enemy", "armed forces", "army"], "Energy": ["oil"], "Astronomy": ["galaxy", "telescope"]}


def documents(name):
    with segspark.open(STORED / "format-2" / name, engine="local") as result:
        return result.documents[["doc_id", "text"]].rename(columns={"doc_id": "id"})


if __name__ == "__main__":
    guided = segspark.cluster(documents("guided"), 10, topics=TOPICS, **SMALL)
    results = {
        "repeats": segspark.cluster(documents("repeats"), 10, **SMALL),
        "edited": guided.edit(merge=[[4, 5]], drop=[6], split={3: 2}, rename={4: "Four"}).teach(
            lambda row: "oil" in row.text, 10, 1
        ),
    }
    for name, result in results.items():
        result.save(out := STORED / f"format-{FORMAT}" / name)
        (out / "report.html").unlink()
