"""Linear text segmentation: from one document's sentence-by-term counts to the places where its subject changes."""
