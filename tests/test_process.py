"""A job's messages on their way from the worker to its caller."""

import threading
import time

from quboard.runtime import process
from quboard.runtime.events import Started, emit
from support import eventually


def test_what_was_sent_in_time_reaches_a_caller_that_was_held_up(tmp_path):
    sent, received = tmp_path / "sent", []

    def job():
        emit(Started())
        for number in range(3):
            emit(number)
        sent.touch()
        threading.Event().wait()

    def miss_the_deadline():
        eventually(sent.exists)
        time.sleep(process.GRACE)

    finished = process.run(job, 0, on_data=received.append, on_start=miss_the_deadline)
    assert (received, finished.value) == ([0, 1, 2], None)
