"""Other processes, any of which may end between two looks at it."""

from contextlib import suppress

import psutil


def living(processes):
    """Those that have not ended, each with its command line. A zombie raises a kind of NoSuchProcess."""
    found = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found[process] = process.cmdline()
    return found


def children(*parents, recursive=False):
    found = []
    for parent in parents:
        with suppress(psutil.NoSuchProcess):
            found += parent.children(recursive)
    return living(found)


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
