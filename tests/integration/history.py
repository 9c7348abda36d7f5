"""Checks that concurrent reads and writes are strictly serializable.

Each writer makes one write at a time, so a state is a tuple: how many of each writer's it holds.
"""

import threading
from itertools import pairwise


def includes(later, earlier):
    return all(a >= b for a, b in zip(later, earlier, strict=True))


def after_write(state, writer):
    return tuple(count + (i == writer) for i, count in enumerate(state))


class History:
    """After a crash, read before writing: that settles whether the writes in flight were kept."""

    def __init__(self, writers):
        self.lock = threading.Lock()
        self.known = (0,) * writers  # All that any client has been told so far.
        self.states = {self.known}
        self.known_before = {}  # By writer and number of the write.
        self.in_flight = {}  # By writer: what is known once its write commits.

    def begin_write(self, writer):
        with self.lock:
            self.known_before[writer, self.known[writer] + 1] = self.known
            self.in_flight[writer] = after_write(self.known, writer)

    def commit_write(self, writer, seen=None):
        """A serializable write comes straight after the state that it has `seen`."""
        with self.lock:
            self._learn(self.in_flight[writer])
            if seen:
                self.states.add(after_write(seen, writer))

    def read(self, query):
        known = self.known
        state = query()
        assert includes(state, known), f"back in time: read {state} after {known}"
        with self.lock:
            for write in enumerate(state):
                assert not write[1] or write in self.known_before, f"never written: {state}"
            self.states.add(state)
            self._learn(state)
        return state

    def check(self):
        for earlier, later in pairwise(sorted(self.states, key=sum)):
            assert includes(later, earlier), f"no single order has {earlier} and {later}"
        for state in self.states:
            for write in enumerate(state):
                before = self.known_before.get(write, state)
                assert includes(state, before), f"out of order: {state} lacks some of {before}"

    def _learn(self, state):
        self.known = tuple(map(max, self.known, state))
