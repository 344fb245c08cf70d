"""Measures memctl beside baselines and peers. Run `python -m benchmarks --help`."""
