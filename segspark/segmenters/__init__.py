"""Linear text segmentation over sentence-by-term counts."""
