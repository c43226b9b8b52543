from report_browser import browser, notes, shelf, show  # noqa: F401
