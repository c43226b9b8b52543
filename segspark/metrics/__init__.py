"""Measures of topics and of boundaries."""
