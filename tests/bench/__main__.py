"""`make bench` runs every benchmark here; `make bench ARGS=recall` runs the ones named."""

import sys
from importlib import import_module
from pathlib import Path

from tests.bench.report import machine, noting_steal

available = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))

chosen = sys.argv[1:] or sorted(available, key=lambda name: name != "recall")
if unknown := set(chosen) - set(available):
    sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(available)}.")
print(machine())
for name in chosen:
    print(f"\n## {name}", flush=True)
    with noting_steal():
        import_module(f"tests.bench.bench_{name}").main()
