"""The `segment` job: documents to sentences, sentences to term counts, counts to segments."""

from segspark.pipeline.segmenting.job import SEGMENTS, Segmented, segment_documents

__all__ = ["SEGMENTS", "Segmented", "segment_documents"]
