"""Leader election with psycopg 3.

Usage: election.py KEY TTL_MS, with the connection in PGHOST, PGUSER and so on.
"""

import signal
import sys
import threading
import time
import uuid
from datetime import timedelta
from typing import NamedTuple

import psycopg
from psycopg.rows import TupleRow


class Term(NamedTuple):
    token: int
    deadline: float  # on the clock of time.monotonic()


class Election:
    """Campaigns in a thread of its own, so that term() answers even while a call hangs."""

    def __init__(self, conninfo: str, key: str, ttl: timedelta) -> None:
        self._conninfo = conninfo
        self._key = key
        self._owner = str(uuid.uuid4())
        self._ttl = ttl
        self._term: Term | None = None
        self._connection: psycopg.Connection[TupleRow] | None = None
        self._resigned = threading.Event()
        self._thread = threading.Thread(target=self._campaign, daemon=True)
        self._thread.start()

    def term(self) -> Term | None:
        """Return the term if this process leads now. Ask before each piece of work."""
        term = self._term
        if term is None or self._resigned.is_set() or time.monotonic() >= term.deadline:
            return None
        return term

    def resign(self) -> None:
        """Stop leading and free the key. Finish the leader's work first."""
        self._resigned.set()
        self._thread.join(self._ttl.total_seconds())

    def _campaign(self) -> None:
        ttl = self._ttl.total_seconds()
        while not self._resigned.is_set():
            sent = time.monotonic()
            row = self._call("SELECT tenure.acquire_or_renew(%s, %s, %s)", self._ttl)
            # After an error the term stands until its deadline.
            if row is not None:
                self._term = None if row[0] is None else Term(row[0], sent + ttl)
            self._resigned.wait(min(ttl / 3, 1))
        self._call("SELECT tenure.release(%s, %s)")
        if self._connection is not None:
            self._connection.close()

    def _call(self, query: str, *more: object) -> TupleRow | None:
        try:
            if self._connection is None:
                self._connection = self._connect()
            return self._connection.execute(query, (self._key, self._owner, *more)).fetchone()
        except psycopg.Error as error:
            print(f"error: {error}", file=sys.stderr)
            if self._connection is not None:
                self._connection.close()
            self._connection = None
            return None

    def _connect(self) -> psycopg.Connection[TupleRow]:
        return psycopg.connect(
            self._conninfo,
            autocommit=True,
            prepare_threshold=None,  # for a pooler in transaction mode
            # Give up on a host that has gone silent.
            connect_timeout=5,
            keepalives_idle=2,
            keepalives_interval=1,
            tcp_user_timeout=5000,
        )


def main() -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: sys.exit())
    election = Election("", sys.argv[1], timedelta(milliseconds=int(sys.argv[2])))
    try:
        while True:
            if term := election.term():
                # The leader's work goes here. Pass term.token to tenure.fence() in each write.
                left = int((term.deadline - time.monotonic()) * 1000)
                print(f"leader: token {term.token}, {left} ms left", flush=True)
            else:
                print("follower", flush=True)
            time.sleep(0.1)
    finally:
        election.resign()


if __name__ == "__main__":
    main()
