# `make bench`: speed is measured here, and never by a test. PEER and REPEATS go to tests/bench/bench.py.

.PHONY: bench bench-rank bench-large
bench: bench-rank

bench-rank: all
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py

# Needs about 25 GB of disk.
bench-large: all
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py large
