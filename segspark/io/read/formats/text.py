"""Plain text, left as it is apart from its encoding and line ends."""

from segspark.io.read.encodings import decode
from segspark.io.read.files import File
from segspark.io.read.records import Article
from segspark.settings.reading import Reading


def article(file: File, reading: Reading) -> Article:
    return Article(decode(file.whole(), reading.encoding))
