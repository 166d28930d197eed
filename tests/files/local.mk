check_LTLIBRARIES += tests/files/libfiles.la
tests_files_libfiles_la_SOURCES = \
	tests/files/scratch.c tests/files/scratch.h \
	tests/files/writers.c tests/files/writers.h
files_ldadd = tests/files/libfiles.la src/cli/libcommand.la $(LDADD)

files_tests = \
	tests/files/test_apply \
	tests/files/test_decode \
	tests/files/test_fit \
	tests/files/test_gguf \
	tests/files/test_gguf_refusals \
	tests/files/test_metadata \
	tests/files/test_npy \
	tests/files/test_output \
	tests/files/test_truncation
files_scripts = \
	tests/files/test_advise.sh \
	tests/files/test_apply_files.sh \
	tests/files/test_bench.sh \
	tests/files/test_devices.sh \
	tests/files/test_inspect.sh \
	tests/files/test_manual.sh \
	tests/files/test_paths.sh \
	tests/files/test_report.sh \
	tests/files/test_run.sh \
	tests/files/test_systems.sh \
	tests/files/test_usage.sh

TESTS += $(files_tests) $(files_scripts)
check_PROGRAMS += $(files_tests) tests/files/make_model
tests_files_make_model_LDADD = $(files_ldadd)
tests_files_test_apply_LDADD = $(files_ldadd)
tests_files_test_fit_LDADD = $(files_ldadd)
tests_files_test_gguf_LDADD = $(files_ldadd)
tests_files_test_gguf_refusals_LDADD = $(files_ldadd)
tests_files_test_metadata_LDADD = $(files_ldadd)
tests_files_test_npy_LDADD = $(files_ldadd)
tests_files_test_output_LDADD = $(files_ldadd)
tests_files_test_truncation_LDADD = $(files_ldadd)

EXTRA_DIST += $(files_scripts) tests/files/commands.sh tests/reports/adopt.py \
	tests/files/decode_fixture.gguf tests/files/make_decode_fixture.py
