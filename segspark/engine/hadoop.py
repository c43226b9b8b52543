"""A folder that the driver reaches through its JVM, with the session's connectors and credentials."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from segspark.errors import SettingsError
from segspark.store.folders import Folder

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class HadoopFolder(Folder):
    """Files pass through local temporary ones, since bytes cross to the JVM slowly."""

    def __init__(self, spark: "SparkSession", path: str) -> None:
        self._spark = spark
        self._path_of: Any = spark._jvm.org.apache.hadoop.fs.Path  # type: ignore[union-attr]
        try:
            self.fs = self._path_of(path).getFileSystem(spark._jsc.hadoopConfiguration())
        except Exception as error:
            cause = str(getattr(error, "java_exception", error)).splitlines()[0]
            raise SettingsError(f"Spark cannot open '{path}' ({cause}); add its connector with --packages") from None
        self.path = self.fs.makeQualified(self._path_of(path)).toString()

    def at(self, path: str) -> "HadoopFolder":
        return HadoopFolder(self._spark, path)

    def _at(self, name: str) -> Any:
        return self._path_of(f"{self.path}/{name}")

    def sizes(self) -> dict[str, int]:
        """The size of every file below, by name."""
        found: dict[str, int] = {}
        files = self.fs.listFiles(self._at(""), True) if self.fs.exists(self._at("")) else None
        while files is not None and files.hasNext():
            status = files.next()
            found[status.getPath().toString()[len(self.path) :].lstrip("/")] = status.getLen()
        return dict(sorted(found.items()))

    def matches(self) -> list[str]:
        """The paths that this one matches as a glob."""
        return [status.getPath().toString() for status in self.fs.globStatus(self._at("")) or []]

    def names(self) -> list[str]:
        return list(self.sizes())

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        if not self.fs.exists(self._at(name)):
            raise FileNotFoundError(f"{self.path}/{name}")
        with tempfile.TemporaryDirectory() as folder:
            self.fs.copyToLocalFile(False, self._at(name), self._path_of(f"file:{folder}/copy"), True)
            with open(f"{folder}/copy", "rb") as file:
                yield file

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        with tempfile.TemporaryDirectory() as folder:
            with open(f"{folder}/copy", "wb") as file:
                yield file
            self.fs.copyFromLocalFile(False, True, self._path_of(f"file:{folder}/copy"), self._at(name))

    def move(self, name: str, to: str) -> None:
        self.fs.mkdirs(self._at(to).getParent())
        if not self.fs.rename(self._at(name), self._at(to)):
            raise OSError(f"cannot move {self.path}/{name} to {to}")

    def delete(self, name: str) -> None:
        self.fs.delete(self._at(name), True)
