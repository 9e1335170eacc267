"""What a whole run costs: `python tests/benchmarks/monte_carlo.py`. Wants two idle cores."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from committee.mc import simulate

HEADLINE = {"h": 3, "N": 75, "T": 5, "protocol": "hysteresis"}
FLAGS = "mc --h 3 --N 75 --T 5 --hysteresis"


def command(flags, **environment):
    """The wall time and the peak memory in MB of a command, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        words, start = [sys.executable, "-m", "committee_cli", *flags.split()], time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(words, cwd=folder, env={**os.environ, **environment}, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.perf_counter() - start, usage.ru_maxrss / 1000


def seconds(**settings):
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        simulate(out=out, **settings)
        return time.perf_counter() - start


def start_up():
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (command(FLAGS, NUMBA_CACHE_DIR=cache)[0] for _ in range(4))
    warm = statistics.median(warm)
    print(f"--help {command('--help')[0]:.2f} s")
    print(f"headline {warm:.1f} s; compiling adds {cold - warm:.1f} s")


def memory():
    base = command("mc --h 3 --N 1001 --T 5 --alpha 1 --sweeps 1 --samples 1")[1]
    big = command("mc --h 3 --N 1001 --T 5 --alpha 99.9 --sweeps 5 --samples 4 --workers 2")[1]
    print(f"start-up {base:.0f} MB; N = 1001, P = 100,000 adds {(big - base) / 2:.0f} MB a worker")
    few, many = (command(f"{FLAGS} --sweeps 20 --samples {count}")[1] for count in (1000, 10_000))
    print(f"1,000 samples {few:.0f} MB; 10,000 samples {many:.0f} MB")


def cores():
    ratios = [seconds(**HEADLINE, workers=1) / seconds(**HEADLINE, workers=2) for _ in range(5)]
    print(f"two cores against one: {statistics.median(ratios):.2f}")


def outside_the_kernel():
    """A run of one sweep a step has all the other costs; the summary and the figure come on top."""
    from typer.testing import CliRunner

    from committee_cli.app import app

    def after_start_up(flags):
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            assert CliRunner().invoke(app, [*flags.split(), "--out", out]).exit_code == 0
            return time.perf_counter() - start

    after_start_up(f"{FLAGS} --sweeps 1")
    shares = [after_start_up(f"{FLAGS} --sweeps 1") / after_start_up(FLAGS) for _ in range(3)]
    print(f"outside the kernel, summary and figure included: {statistics.median(shares):.1%}")


def growth():
    print("ns a proposal at T = 5")
    cases = [(3, 75, 2), (3, 301, 2), (3, 1001, 2), (3, 3001, 2), (3, 10_001, 2)]
    cases += [(3, 301, 0.5), (3, 301, 4), (3, 301, 16), (1, 301, 1), (9, 301, 2), (31, 301, 2)]
    for h, N, load in cases:
        model = {"h": h, "N": N, "T": 5, "alpha_tilde": load, "samples": 1, "workers": 1}
        sweeps = max(20, int(3e9 / (h * N * (100 + load * N))))
        simulate(sweeps=1, **model)
        cost = 1e9 * seconds(sweeps=sweeps, **model) / (sweeps * h * N)
        print(f"  h = {h:2}  N = {N:5}  P = {round(5 * load * N):6}  {cost:6.0f}")


if __name__ == "__main__":
    # Children first: a child's peak memory starts from this process's.
    for part in (start_up, memory, cores, outside_the_kernel, growth):
        if len(sys.argv) == 1 or part.__name__ in sys.argv:
            part()
