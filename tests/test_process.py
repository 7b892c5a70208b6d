"""A job's messages on their way from the worker to its caller."""

import threading
import time

from quboard.runtime import process
from quboard.runtime.events import Started, emit, listening
from support import eventually


def test_what_was_sent_in_time_reaches_a_caller_that_was_held_up(tmp_path):
    sent, received = tmp_path / "sent", []

    def job():
        emit(Started())
        for number in range(3):
            emit(number)
        sent.touch()
        threading.Event().wait()

    def miss_the_deadline(_):
        eventually(sent.exists)
        time.sleep(process.GRACE)

    with listening(received.append, int), listening(miss_the_deadline, Started):
        finished = process.run(job, 0)
    assert (received, finished.value) == ([0, 1, 2], None)
