"""The measures and searches that the segmenters are made of."""
