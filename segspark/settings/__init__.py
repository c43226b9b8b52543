"""Every setting, with its default, its limits and its help text."""
