/* Products on single devices. tests/reports/adopt.py adds these, from their owners' reports. */
