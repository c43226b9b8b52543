"""The `segment` job: documents to sentences, sentences to term counts, counts to segments."""

from segspark.pipeline.segmenting.job import prepare, segment_block, segment_documents

__all__ = ["prepare", "segment_block", "segment_documents"]
