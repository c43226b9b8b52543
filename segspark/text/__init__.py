"""From characters to spans, words and terms."""
