"""The package as a zip for executors. As a script it needs no install: it writes the zip and prints pyspark's home."""

import importlib.util
import sys
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def write_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(PACKAGE.rglob("*")):
            if "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(PACKAGE.parent))


if __name__ == "__main__":
    write_zip(Path(sys.argv[1]))
    spec = importlib.util.find_spec("pyspark")
    print(Path(spec.origin).parent if spec and spec.origin else "")
