from report_browser import browser, notes, screen, shelf, show  # noqa: F401
