"""A folder on any file system, as the driver sees it: through Hadoop if there is a JVM, else through Arrow."""

import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from segspark.engine.session import is_connect
from segspark.errors import SettingsError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")


class Unreachable(SettingsError):
    """Only Spark itself can open this path."""


def is_remote(path: str) -> bool:
    return _SCHEME.match(path) is not None and not path.startswith("file:")


def is_object_store(path: str) -> bool:
    """Remote, or one of Databricks' mounts of a store."""
    return is_remote(path) or path.startswith(("/Volumes/", "/dbfs/"))


def qualified(path: "str | os.PathLike[str]", spark: "SparkSession | None") -> str:
    """A URI, or an absolute local path. As in Spark, a bare path is on the session's default file system."""
    path = os.fspath(path)
    if not _SCHEME.match(path) and spark is not None and not is_connect(spark):
        default = spark._jsc.hadoopConfiguration().get("fs.defaultFS", "file:///")
        if is_remote(default) and not is_object_store(path) and not path.startswith("/Workspace/"):
            return HadoopFolder(spark, path).path
    return path if is_remote(path) else os.path.abspath(os.path.expanduser(re.sub("^file:(//)?", "", path)))


def open_folder(path: "str | os.PathLike[str]", spark: "SparkSession | None") -> "Folder":
    path = qualified(path, spark)
    if is_remote(path) and spark is not None and not is_connect(spark):
        return HadoopFolder(spark, path)
    return ArrowFolder(path)


def spark_path(path: str, spark: "SparkSession") -> str:
    """How Spark spells a `qualified` path."""
    if path.startswith("/dbfs/"):
        return "dbfs:" + path.removeprefix("/dbfs")
    return path if is_remote(path) or is_connect(spark) or path.startswith("/Volumes/") else f"file:{path}"


class Folder(ABC):
    """Names are relative to `path`, with slashes. The folder need not exist."""

    path: str

    @abstractmethod
    def names(self) -> list[str]:
        """Every file below, sorted; "" if the path is itself a file."""

    @abstractmethod
    def reading(self, name: str) -> AbstractContextManager[BinaryIO]:
        """Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def writing(self, name: str) -> AbstractContextManager[BinaryIO]: ...

    @abstractmethod
    def move(self, name: str, to: str) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> None:
        """A file or a whole folder, if it is there."""

    def read(self, name: str) -> bytes | None:
        try:
            with self.reading(name) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, name: str, data: bytes) -> None:
        with self.writing(name) as file:
            file.write(data)

    def replace(self, name: str, data: bytes) -> None:
        """Readers see the old file or the new one. An object store's writes are like that as they are."""
        if is_object_store(self.path):
            self.write(name, data)
        else:
            self.write(f".part-{name}", data)
            self.move(f".part-{name}", name)


class ArrowFolder(Folder):
    def __init__(self, path: str) -> None:
        from pyarrow import fs

        self.path = path.rstrip("/") or "/"
        try:
            opened: Any = fs.FileSystem.from_uri(self.path) if is_remote(path) else (fs.LocalFileSystem(), self.path)
        except (ValueError, OSError, NotImplementedError) as error:
            raise Unreachable(
                f"cannot open '{path}' without a JVM ({str(error).splitlines()[0]}); "
                "give a path that this process can open, such as a mounted volume"
            ) from None
        self._fs, self._root = opened

    def _at(self, name: str, making: bool = False) -> str:
        path = f"{self._root}/{name}".rstrip("/")
        if making:
            self._fs.create_dir(path.rpartition("/")[0])
        return path

    def names(self) -> list[str]:
        from pyarrow import fs

        if self._fs.get_file_info(self._root).is_file:
            return [""]
        found = self._fs.get_file_info(fs.FileSelector(self._root, allow_not_found=True, recursive=True))
        return sorted(info.path[len(self._root) :].lstrip("/") for info in found if info.type != fs.FileType.Directory)

    def reading(self, name: str) -> AbstractContextManager[BinaryIO]:
        return self._fs.open_input_file(self._at(name))

    def writing(self, name: str) -> AbstractContextManager[BinaryIO]:
        return self._fs.open_output_stream(self._at(name, making=True), compression=None)

    def move(self, name: str, to: str) -> None:
        self._fs.move(self._at(name), self._at(to, making=True))

    def delete(self, name: str) -> None:
        path = self._at(name)
        with suppress(FileNotFoundError):
            (self._fs.delete_file if self._fs.get_file_info(path).is_file else self._fs.delete_dir)(path)


class HadoopFolder(Folder):
    """Files pass through local temporary ones, since bytes cross to the JVM slowly."""

    def __init__(self, spark: "SparkSession", path: str) -> None:
        self._path_of: Any = spark._jvm.org.apache.hadoop.fs.Path  # type: ignore[union-attr]
        try:
            self.fs = self._path_of(path).getFileSystem(spark._jsc.hadoopConfiguration())
        except Exception as error:
            cause = str(getattr(error, "java_exception", error)).splitlines()[0]
            raise SettingsError(f"Spark cannot open '{path}' ({cause}); add its connector with --packages") from None
        self.path = self.fs.makeQualified(self._path_of(path)).toString()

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
