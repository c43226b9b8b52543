"""The HTML report and the notebook views."""

from segspark.report.notebook import document_html, framed, topic_table_html
from segspark.report.page import render_report

__all__ = ["document_html", "framed", "render_report", "topic_table_html"]
