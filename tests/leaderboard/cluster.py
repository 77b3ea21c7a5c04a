"""Run a command against a two-node Ray cluster, and kill the second node in mid-job.

The test starts this in new network and process namespaces: there is only loopback, and every process ends with it.
"""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

assert os.getpid() == 1, "this needs a process namespace of its own"
ADDRESS = "127.0.0.1:6379"
log, *command = sys.argv[1:]
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_health_check_period_ms="500", RAY_health_check_initial_delay_ms="0")
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
START = [
    "ray",
    "start",
    "--num-cpus=1",
    "--node-ip-address=127.0.0.1",
    "--object-store-memory=100000000",
    "--disable-usage-stats",
]

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={folder}"]
    subprocess.run([*START, *head], check=True, cwd=folder, env={**os.environ, "NODE": "head"})
    subprocess.Popen(
        [*START, f"--address={ADDRESS}", "--block"],
        cwd=folder,
        env={**os.environ, "NODE": "worker"},
        start_new_session=True,
    )
    runner = subprocess.Popen([*command, "--ray", ADDRESS, "--workers", "2"])
    while runner.poll() is None and not any(path.read_text() == "worker" for path in Path(log).iterdir()):
        time.sleep(0.02)
    for process in Path("/proc").glob("[0-9]*"):  # This namespace holds only the processes started here.
        with suppress(OSError):
            if b"NODE=worker" in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)
    sys.exit(runner.wait())
