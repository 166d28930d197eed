/* A graph's kernels on single devices. tests/reports/adopt.py adds these, from their owners' reports. */
