"""Linear text segmentation: from one document's sentence-by-term counts to the places where its subject changes."""

from segspark.segmenters.methods import NEEDS_LSA, boundaries

__all__ = ["NEEDS_LSA", "boundaries"]
