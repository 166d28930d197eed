EXTRA_DIST += tests/ggml/host.c tests/ggml/make_random_model.py tests/ggml/test_hosts.sh \
	tests/ggml/test_operations.sh tests/ggml/test_plugin.sh

if HAVE_LLAMA
TESTS += tests/ggml/test_models
check_PROGRAMS += tests/ggml/test_models
tests_ggml_test_models_SOURCES = \
	tests/ggml/conversation.c tests/ggml/conversation.h \
	tests/ggml/random_model.c tests/ggml/random_model.h \
	tests/ggml/test_models.c
tests_ggml_test_models_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_models_LDADD = $(ggml_ldadd) -lllama
tests_ggml_test_models_LDFLAGS = $(doubled_ldflags)
$(tests_ggml_test_models_OBJECTS): Makefile
else
TESTS += tests/ggml/test_plugin.sh
endif

if HAVE_GGML_LIBS
ggml_tests = tests/ggml/test_graphs tests/ggml/test_loading
operation_tests = tests/ggml/test_operations.sh
TESTS += $(operation_tests) $(ggml_tests) tests/ggml/test_hosts.sh
check_PROGRAMS += $(ggml_tests)
ggml_environment = export GGML_LIB_DIR='$(GGML_LIB_DIR)' PLUGIN='$(abs_builddir)/libggml-clinear.so' \
	COMPILE='$(CC) $(CFLAGS)';

ggml_cppflags = $(AM_CPPFLAGS) $(GGML_CFLAGS) $(LLAMA_CFLAGS)
ggml_ldadd = tests/ggml/librig.la src/ggml/libplugin.la $(doubled_ldadd) $(GGML_LIBS)

check_LTLIBRARIES += tests/ggml/librig.la
tests_ggml_librig_la_SOURCES = tests/ggml/graphs.c tests/ggml/graphs.h tests/ggml/rig.c tests/ggml/rig.h
tests_ggml_librig_la_CPPFLAGS = $(ggml_cppflags)

tests_ggml_test_graphs_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_graphs_LDADD = $(ggml_ldadd)
tests_ggml_test_graphs_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_loading_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_loading_LDADD = $(ggml_ldadd)
tests_ggml_test_loading_LDFLAGS = $(doubled_ldflags)
$(tests_ggml_librig_la_OBJECTS) $(tests_ggml_test_graphs_OBJECTS) $(tests_ggml_test_loading_OBJECTS): Makefile

# All of ggml's own suite, of which `make check` runs a sample.
check-operations: all
	$(AM_TESTS_ENVIRONMENT) $(SHELL) $(srcdir)/tests/ggml/test_operations.sh all
endif
