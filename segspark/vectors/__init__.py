"""From term counts to vectors: the vocabulary, the weightings and LSA."""
