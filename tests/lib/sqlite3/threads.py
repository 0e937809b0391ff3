"""Threads share a connection, and run while another waits for a lock or for a long query."""

import os
import sqlite3
import tempfile
import threading
import unittest

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "shared.db")
    first = sqlite3.connect(path, timeout=60, autocommit=True, check_same_thread=False)
    second = sqlite3.connect(path, timeout=60, autocommit=True)
    first.executescript("pragma synchronous = off; create table numbers(n); begin")

    def insert(worker):
        for number in range(200):
            first.execute(f"insert into numbers values (?) -- {worker}", (number,))
            first.execute(f"select n from numbers -- {worker}").fetchone()

    workers = [threading.Thread(target=insert, args=(worker,)) for worker in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()

    committer = threading.Timer(0.02, first.execute, ["commit"])
    committer.start()
    second.execute("insert into numbers values (1)")
    committer.join()
    assert second.execute("select count(*), sum(n) from numbers").fetchone() == (801, 4 * sum(range(200)) + 1)

    interrupter = threading.Timer(0.02, second.interrupt)
    second.create_function("begun", 0, interrupter.start)
    endless = "with recursive r(n) as (select begun() union all select n from r) select count(*) from r"
    with unittest.TestCase().assertRaisesRegex(sqlite3.OperationalError, "interrupted"):
        second.execute(endless)
    interrupter.join()
    first.close()
    second.close()
