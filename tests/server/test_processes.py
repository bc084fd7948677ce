import asyncio
import os
import time
from functools import partial

import pytest

from sameas.server.messages import Refusal
from sameas.server.processes import WorkerPool


def test_a_worker_that_dies_costs_one_request():
    async def scenario():
        workers = WorkerPool(1, partial(int, 3))
        with pytest.raises(Refusal, match="has stopped"):
            await workers.call(os._exit)
        assert await workers.call(pow, 2) == 9
        workers.close()

    asyncio.run(scenario())


def test_closing_ends_work_in_progress():
    async def scenario():
        workers = WorkerPool(1, partial(int, 3600))
        await workers.call(abs)
        sleeping = asyncio.ensure_future(workers.call(time.sleep))
        await asyncio.sleep(0)
        workers.close()
        with pytest.raises(Refusal):
            await sleeping

    asyncio.run(scenario())
