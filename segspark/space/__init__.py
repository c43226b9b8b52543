"""From counts of terms to unit vectors: term weights and LSA."""
