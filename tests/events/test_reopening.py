"""LMDB refuses a second open of one folder in a process, so the first must really have closed."""

from concurrent.futures import ThreadPoolExecutor

from support.notes import Noted
from wakeline.events.log import Log


def test_threads_open_the_log_while_others_let_go_of_it(folder):
    Log.open(folder).append([("a", Noted(0))], actor="me")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: Log.open(folder).head, range(3000))) == {1}
