check_LTLIBRARIES += tests/driver/libdouble.la tests/driver/liblayer.la
tests_driver_libdouble_la_SOURCES = tests/driver/double.c tests/driver/double.h
tests_driver_libdouble_la_LIBADD = -ldl
tests_driver_liblayer_la_SOURCES = tests/driver/layer.c tests/driver/layer.h
doubled_ldadd = tests/driver/libdouble.la tests/driver/liblayer.la $(files_ldadd)
doubled_ldflags = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

driver_tests = \
	tests/driver/test_builders \
	tests/driver/test_cache \
	tests/driver/test_commands \
	tests/driver/test_costs \
	tests/driver/test_faults \
	tests/driver/test_paces \
	tests/driver/test_probes \
	tests/driver/test_threads \
	tests/driver/test_vetting \
	tests/driver/test_weak
TESTS += $(driver_tests)
check_PROGRAMS += $(driver_tests)

tests_driver_test_builders_LDADD = $(doubled_ldadd)
tests_driver_test_builders_LDFLAGS = $(doubled_ldflags) -Wl,--wrap=sysconf
tests_driver_test_cache_LDADD = $(doubled_ldadd)
tests_driver_test_cache_LDFLAGS = $(doubled_ldflags)
tests_driver_test_commands_LDADD = $(doubled_ldadd)
tests_driver_test_commands_LDFLAGS = $(doubled_ldflags)
tests_driver_test_costs_LDADD = $(doubled_ldadd)
tests_driver_test_costs_LDFLAGS = $(doubled_ldflags)
tests_driver_test_faults_LDADD = $(doubled_ldadd)
tests_driver_test_faults_LDFLAGS = $(doubled_ldflags)
tests_driver_test_paces_LDADD = $(doubled_ldadd)
tests_driver_test_paces_LDFLAGS = $(doubled_ldflags)
tests_driver_test_probes_LDADD = $(doubled_ldadd)
tests_driver_test_probes_LDFLAGS = $(doubled_ldflags)
tests_driver_test_threads_LDADD = tests/driver/liblayer.la $(files_ldadd)
tests_driver_test_vetting_LDADD = $(doubled_ldadd)
tests_driver_test_vetting_LDFLAGS = $(doubled_ldflags)
tests_driver_test_weak_LDADD = $(doubled_ldadd)
tests_driver_test_weak_LDFLAGS = $(doubled_ldflags)
