"""What starting Spark takes: the package as a zip for executors, and the JVM's options.

submit.sh runs this as a script, which needs no install. It writes the zip, and prints the options.
"""

import sys
import zipfile
from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
# On one machine the JVM only moves bytes; its optimising compiler and parallel collector would take Python's cores.
ON_ONE_MACHINE = " -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine -Xmn128m"


def write_zip(path: Path) -> None:
    """With bytecode, which every process would otherwise compile again. Another Python takes the source."""
    with zipfile.PyZipFile(str(path), "w") as archive:
        with suppress(OSError):  # it is compiled into __pycache__, which may be read-only
            archive.writepy(str(PACKAGE))
        for file in sorted(PACKAGE.rglob("*")):
            if "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(PACKAGE.parent))


def java_options(folder: Path, local: bool) -> str:
    """The logging settings are copied to `folder`, since this module may lie in a zip."""
    logging, here = folder / "log4j2.properties", Path(__file__)
    logging.write_bytes(__loader__.get_data(str(here.with_name(logging.name))))  # type: ignore[name-defined]
    return f"-Dlog4j2.configurationFile={logging.as_uri()}{ON_ONE_MACHINE if local else ''}"


if __name__ == "__main__":
    work, master = Path(sys.argv[1]), sys.argv[2]
    write_zip(work / "segspark.zip")
    print(java_options(work, master.startswith("local")))
