"""The HTML report, as one file or as a folder with every document, and the notebook views."""

from segspark.report.full import write_full_report
from segspark.report.notebook import document_html, framed, topic_table_html
from segspark.report.single import render_report
from segspark.report.summary import summary

__all__ = ["document_html", "framed", "render_report", "summary", "topic_table_html", "write_full_report"]
