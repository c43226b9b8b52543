"""A fitted model, as users hold it."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from segspark.api.job import Job
from segspark.api.result import Result
from segspark.engine.session import active_session
from segspark.errors import SettingsError
from segspark.model import ModelData
from segspark.pipeline.assign import assign_documents
from segspark.settings.analysis import Analysis
from segspark.settings.layers import layered
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.store.model_store import load_model, save_model
from segspark.text.language import language_code


class Model:
    """All that assigning topics needs. Get one from `Result.model` or `segspark.load`."""

    def __init__(self, data: ModelData) -> None:
        self._data = data

    @property
    def labels(self) -> dict[int, str]:
        """Each topic's name if it has one, or else its label, by id."""
        return {topic.id: topic.title for topic in sorted(self._data.topics, key=lambda topic: topic.id)}

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self._data.settings)

    def assign(self, documents: Any, **settings: Any) -> Result:
        """Give documents this model's topics. Takes the settings for text, reading and running."""
        values = layered(settings, Analysis, Reading, Running)
        return self._assign(Job.start("assign", documents, values), values)

    def name_topics(self, names: Mapping[int, str | None]) -> "Model":
        """A copy in which these topics have these names. None or "" brings a topic's own label back."""
        for topic, name in names.items():
            if topic not in self.labels:
                raise SettingsError(f"the model has no topic {topic!r}; its ids are {', '.join(map(str, self.labels))}")
            if not isinstance(name, str | None):
                raise SettingsError(f"the name of topic {topic} cannot be {name!r}; give text")
        topics = (replace(topic, name=names.get(topic.id, topic.name) or None) for topic in self._data.topics)
        return Model(replace(self._data, topics=tuple(topics)))

    def save(self, path: "str | os.PathLike[str]", *, overwrite: bool = False) -> None:
        save_model(self._data, path, active_session(), overwrite)

    def __repr__(self) -> str:
        return f"<segspark.Model with {len(self._data.topics)} topics>"

    def _assign(self, job: Job, values: Mapping[str, Any]) -> Result:
        cutter = self._data.cutter
        if language_code(values.get("language", "auto")) not in ("auto", cutter.language):
            raise SettingsError(f"the model's language is '{cutter.language}'; drop 'language', or fit a new model")
        settings = replace(cutter.settings, sentences=values.get("sentences", cutter.settings.sentences))
        model = replace(self._data, cutter=replace(cutter, settings=settings))
        with job.closing_on_error():
            documents = job.documents(settings.sets_col, spread=False)
            return Result(job, assign_documents(documents, model, job.running.max_rejected), settings, self)


def load(path: "str | os.PathLike[str]") -> Model:
    """The model in a folder, such as `OUT/model`."""
    return Model(load_model(path, active_session()))
