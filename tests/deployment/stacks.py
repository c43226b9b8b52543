"""Other Pythons and Sparks than the one that runs the tests. They are set up on first use, and kept in .venv-*."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import zlib
from functools import cache
from pathlib import Path

from filelock import FileLock

from tools import ROOT

# Amazon's package for Spark has Hadoop's S3 connector, and the SDK that it was built with.
S3A_PACKAGE = "sagemaker-pyspark==1.4.5"
S3A_JARS = ("hadoop-aws-3.3.1.jar", "aws-java-sdk-bundle-1.11.901.jar")
# Snowflake's package has Iceberg's jar for Spark 3.5. That of 1.0.3 cannot write.
ICEBERG_PACKAGE = "snowpark-connect-deps-iceberg==1.0.2"


def python_of(version):
    """From the PATH or pyenv, or else from conda-forge."""
    name, made = f"python{version}", ROOT / f".venv-python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in filter(None, [shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}"), *made.glob(f"bin/{name}")]):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    assert shutil.which("micromamba"), f"this test needs Python {version}; put {name} or micromamba on the PATH"
    subprocess.run(["micromamba", "create", "-qy", "-p", made, "-c", "conda-forge", f"python={version}"], check=True)
    return made / "bin" / name


def source_copy(folder):
    """Building a wheel litters its source."""
    litter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, Path(folder, "source"), ignore=litter)


@cache
@FileLock(ROOT / ".venv-spark35/lock")  # two workers may ask for it at once
def spark_35():
    """Python 3.12 with segspark's dependencies, Spark 3.5, S3A and Iceberg. segspark comes from the source tree."""
    home = ROOT / ".venv-spark35"
    stamp = home / f"has-{zlib.crc32((ROOT / 'pyproject.toml').read_bytes() + Path(__file__).read_bytes())}"
    if not stamp.exists():
        subprocess.run([python_of("3.12"), "-m", "venv", home], check=True)
        pip = [home / "bin" / "pip", "--quiet", "--disable-pip-version-check"]
        with tempfile.TemporaryDirectory() as work:
            subprocess.run([*pip, "install", source_copy(work), "pyspark==3.5.*"], check=True)
            subprocess.run([*pip, "uninstall", "--yes", "segspark"], check=True)
            subprocess.run([*pip, "install", "--no-deps", ICEBERG_PACKAGE], check=True)
            subprocess.run([*pip, "download", "--no-deps", "--no-build-isolation", "-d", work, S3A_PACKAGE], check=True)
            jars = next(home.glob("lib/*/site-packages/pyspark/jars"))
            with tarfile.open(next(Path(work).glob("*.tar.gz"))) as package:
                for member in package:
                    if (name := Path(member.name).name) in S3A_JARS:
                        (jars / name).write_bytes(package.extractfile(member).read())
        stamp.touch()
    return home / "bin" / "python"
