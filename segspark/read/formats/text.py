"""Plain text, left as it is apart from its encoding and line ends."""

from segspark.read.encodings import decode
from segspark.read.records import Article
from segspark.read.streams import File
from segspark.settings.reading import Reading


def article(file: File, reading: Reading) -> Article:
    return Article(decode(file.whole(), reading.encoding))
