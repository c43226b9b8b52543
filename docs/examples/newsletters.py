"""The worked example of concepts/clustering.md: fit three topics to a village's newsletters, and follow one of them."""

from itertools import cycle

import segspark

HARBOUR = [
    "The trawlers landed more herring at the quay this spring than the harbour has seen for years.",
    "A dredger will clear the harbour channel, so that trawlers can reach the quay at low tide.",
    "Skippers say that herring are moving north, and the trawlers now leave on the early tide.",
    "The harbour master asks skippers to keep the channel and the steps of the quay clear.",
]
BEES = [
    "Our beekeepers lost three hives over the winter, but the other queens are laying well.",
    "The hives by the orchard gave forty jars of honey, mostly from clover and apple blossom.",
    "A swarm left the orchard with its queen, and the beekeepers caught it among the clover.",
    "Late blossom has kept the bees busy, and beekeepers expect dark honey from the hives.",
]
RAIL = [
    "The new timetable adds an evening train, which will stop at our station on every weekday.",
    "Fares rise in March, and tickets for the train will be sold on the platform only.",
    "Work on the signals closes the station on Sunday, and a bus replaces each train.",
    "Passengers want a shelter on the platform, lower fares and a timetable that they can trust.",
]
FOLLOWED = [HARBOUR[0], HARBOUR[1], BEES[1], BEES[3], HARBOUR[3], RAIL[0], HARBOUR[2]]


def run() -> tuple[segspark.Result, str]:
    """The result, and the text of the newsletter that is followed. Its id is 0."""
    others = [[subject[i], subject[i - 1]] for i, subject in zip(cycle(range(4)), [HARBOUR, BEES, RAIL] * 4)]
    texts = ["\n\n".join(paragraphs) for paragraphs in [FOLLOWED, *others]]
    return segspark.cluster(texts, k=3, sets=3, boilerplate=False, min_share=0.2, engine="local"), texts[0]


if __name__ == "__main__":
    result, text = run()
    passages = result.passages.query("doc_id == '0'")
    print(result.topics[["topic", "label"]], passages, result.memberships.query("doc_id == '0'"), sep="\n\n")
