"""A Spark cluster of two executor processes on this machine, bound to loopback."""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import pyspark
from pyspark.sql import SparkSession

from sameas.spark.session import spark_session

# Where jobs are tiny, compiling them costs more than running them.
_QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_FOR_SMALL_JOBS = {
    "spark.driver.extraJavaOptions": _QUICK_JVM,
    "spark.executor.extraJavaOptions": _QUICK_JVM,
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.shuffle.partitions": "2",
    "spark.locality.wait": "0",
}


@contextmanager
def two_executors(scratch: Path, small_jobs: bool = False) -> Iterator[SparkSession]:
    settings = {"spark.local.dir": str(scratch), "spark.sql.warehouse.dir": str(scratch / "warehouse")}
    with (
        patch.dict(os.environ),
        spark_session("local-cluster[2,1,1024]", settings | (_FOR_SMALL_JOBS if small_jobs else {})) as session,
    ):
        logs = Path(pyspark.__file__).with_name("work") / session.sparkContext.applicationId
        yield session
    shutil.rmtree(logs, ignore_errors=True)


class Meter:
    """Watches this process and all below it. Spark's Python workers leave no account when they end, so it polls."""

    def __init__(self) -> None:
        self._seconds: dict[psutil.Process, float] = {}
        self.largest_worker = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            self.cpu_seconds()
            time.sleep(1)

    def cpu_seconds(self) -> float:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self._seconds[process] = sum(process.cpu_times()[:2])
                if process.name() != "java":
                    self.largest_worker = max(self.largest_worker, process.memory_info().rss)
        return sum(list(self._seconds.values())) + time.process_time()


def shuffled_bytes(session: SparkSession) -> int:
    executors = session.sparkContext._jsc.sc().statusStore().executorList(False)
    return sum(executors.apply(number).totalShuffleWrite() for number in range(executors.size()))
