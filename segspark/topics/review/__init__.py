"""What a model learns from verdicts, and how right a check finds it."""
