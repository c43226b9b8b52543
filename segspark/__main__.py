"""`python -m segspark`"""

from segspark.cli import run

run()
