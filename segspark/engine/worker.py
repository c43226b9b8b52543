"""The start of a worker process of the pool. It imports no library, so that it is ready before Ctrl-C can come."""

import os
import signal
import threading
import time


def follow_driver(driver_pid: int) -> None:
    """Leave Ctrl-C to the driver, which stops its workers. If the driver is killed, end too."""

    def watch() -> None:
        while os.getppid() == driver_pid:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
