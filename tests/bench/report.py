"""Timing and tables."""

import os
import platform
import statistics
import time
from contextlib import contextmanager
from pathlib import Path

import psutil


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.processor())
    memory = psutil.virtual_memory().total / 2**30
    return f"{cpu}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}"


@contextmanager
def noting_steal():
    """On a virtual machine, other guests slow everything down. Times taken under much steal are too long."""
    before = psutil.cpu_times()
    yield
    spent = {name: now - getattr(before, name) for name, now in psutil.cpu_times()._asdict().items()}
    if stolen := spent.get("steal"):
        print(f"\nThe hypervisor took {stolen / (sum(spent.values()) - spent['idle']):.0%} of the busy CPU time.")


def timed(call, *arguments, **options):
    """The call's result, and the milliseconds that it took."""
    started = time.perf_counter()
    result = call(*arguments, **options)
    return result, (time.perf_counter() - started) * 1000


def p50(samples):
    return statistics.median(samples)


def p95(samples):
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def table(header, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:.3f}" if value < 2 else f"{value:,.1f}"
        return "" if value is None else str(value)

    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
