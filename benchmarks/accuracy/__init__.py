"""How well each system sorts, and how fast it replays. The figures are in docs/benchmarks.md."""
