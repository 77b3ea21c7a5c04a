import os
import traceback

import pytest

from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import Worker

COUNTER = """
class Counter:
    count = 0

    def add(self):
        self.count += 1
        return self.count

    def divide(self, by):
        return self.count / by
"""


@pytest.fixture
def worker(tmp_path):
    (tmp_path / "counter.py").write_text(COUNTER)
    made = Worker("the counter", tmp_path / "counter.py", "Counter")
    yield made
    made.close()


def test_an_error_keeps_the_traceback_of_the_worker(worker):
    with pytest.raises(SimulatorError, match="^the counter: division by zero$") as caught:
        worker.call("divide", 0)
    shown = "".join(traceback.format_exception(caught.value))
    assert 'counter.py", line 10, in divide' in shown and "return self.count / by" in shown


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_touch_the_worker_of_its_parent(worker):
    assert worker.owned and worker.call("add") == 1
    if not (child := os.fork()):
        try:
            for use in (lambda: worker.send("add"), worker.receive):
                with pytest.raises(SimulatorError, match="forked"):
                    use()
            worker.close()
            os._exit(worker.owned)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert worker.call("add") == 2
