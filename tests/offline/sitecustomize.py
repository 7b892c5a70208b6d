"""Loaded by every Python process that the tests start: only loopback can be reached."""

import sys

LOOPBACK = {"127.0.0.1", "::1", "localhost", "", None}


def _guard(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK:
        raise OSError(f"the tests may not reach {host}")


sys.addaudithook(_guard)
