"""The HTML report and the notebook views."""
