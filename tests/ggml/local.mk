EXTRA_DIST += tests/ggml/host.c tests/ggml/ollama.sh tests/ggml/test_architectures.sh \
	tests/ggml/test_hosts.sh tests/ggml/test_operations.sh tests/ggml/test_plugin.sh tests/ggml/test_setup.sh

plugin_tests =
TESTS += $(plugin_tests)

if HAVE_LLAMA
plugin_tests += tests/ggml/test_models tests/ggml/test_architectures.sh
check_PROGRAMS += tests/ggml/test_models
tests_ggml_test_models_SOURCES = \
	tests/ggml/conversation.c tests/ggml/conversation.h \
	tests/ggml/random_model.c tests/ggml/random_model.h \
	tests/ggml/test_models.c
tests_ggml_test_models_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_models_LDADD = $(ggml_ldadd) -lllama
tests_ggml_test_models_LDFLAGS = $(doubled_ldflags)

plugin_tests += tests/ggml/test_exact
check_PROGRAMS += tests/ggml/test_exact tests/ggml/print_hash
tests_ggml_test_exact_SOURCES = \
	tests/ggml/logits.c tests/ggml/logits.h \
	tests/ggml/random_model.c tests/ggml/random_model.h \
	tests/ggml/test_exact.c
tests_ggml_test_exact_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_exact_LDADD = $(ggml_ldadd) -lllama
tests_ggml_test_exact_LDFLAGS = $(doubled_ldflags)
tests_ggml_print_hash_SOURCES = tests/ggml/logits.c tests/ggml/logits.h tests/ggml/print_hash.c
tests_ggml_print_hash_CPPFLAGS = $(ggml_cppflags)
tests_ggml_print_hash_LDADD = src/libcore.la $(GGML_LIBS) -lllama
$(tests_ggml_test_models_OBJECTS) $(tests_ggml_test_exact_OBJECTS) $(tests_ggml_print_hash_OBJECTS): Makefile
else
plugin_tests += tests/ggml/test_plugin.sh
endif

if HAVE_GGML_LIBS
ggml_tests = \
	tests/ggml/test_attention \
	tests/ggml/test_detours \
	tests/ggml/test_encoders \
	tests/ggml/test_equivalents \
	tests/ggml/test_fusions \
	tests/ggml/test_fuzzed \
	tests/ggml/test_graphs \
	tests/ggml/test_hazards \
	tests/ggml/test_loading \
	tests/ggml/test_tuning
plugin_tests += tests/ggml/test_operations.sh $(ggml_tests) tests/ggml/test_hosts.sh tests/ggml/test_setup.sh
check_PROGRAMS += $(ggml_tests)
ggml_environment = export GGML_LIB_DIR='$(GGML_LIB_DIR)' PLUGIN='$(abs_builddir)/libggml-clinear.so' \
	GGML_SOURCE_DIR='$(GGML_SOURCE_DIR)' COMPILE='$(CC) $(CFLAGS)';

ggml_cppflags = $(AM_CPPFLAGS) $(GGML_CFLAGS) $(LLAMA_CFLAGS)
ggml_ldadd = tests/ggml/librig.la src/ggml/libplugin.la $(doubled_ldadd) $(GGML_LIBS)

check_LTLIBRARIES += tests/ggml/librig.la
tests_ggml_librig_la_SOURCES = \
	tests/ggml/graphs.c tests/ggml/graphs.h \
	tests/ggml/motifs.c tests/ggml/motifs.h \
	tests/ggml/motifs/attention.c \
	tests/ggml/motifs/experts.c \
	tests/ggml/motifs/formulas.c \
	tests/ggml/motifs/heads.c \
	tests/ggml/motifs/hybrids.c \
	tests/ggml/motifs/parts.h \
	tests/ggml/motifs/products.c \
	tests/ggml/random_graph.c tests/ggml/random_graph.h \
	tests/ggml/rig.c tests/ggml/rig.h
tests_ggml_librig_la_CPPFLAGS = $(ggml_cppflags)

tests_ggml_test_attention_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_attention_LDADD = $(ggml_ldadd)
tests_ggml_test_attention_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_detours_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_detours_LDADD = $(ggml_ldadd)
tests_ggml_test_detours_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_encoders_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_encoders_LDADD = $(ggml_ldadd)
tests_ggml_test_encoders_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_equivalents_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_equivalents_LDADD = $(ggml_ldadd)
tests_ggml_test_equivalents_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_fusions_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_fusions_LDADD = $(ggml_ldadd)
tests_ggml_test_fusions_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_fuzzed_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_fuzzed_LDADD = $(ggml_ldadd)
tests_ggml_test_fuzzed_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_graphs_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_graphs_LDADD = $(ggml_ldadd)
tests_ggml_test_graphs_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_hazards_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_hazards_LDADD = $(ggml_ldadd)
tests_ggml_test_hazards_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_loading_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_loading_LDADD = $(ggml_ldadd)
tests_ggml_test_loading_LDFLAGS = $(doubled_ldflags)
tests_ggml_test_tuning_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_tuning_LDADD = $(ggml_ldadd)
tests_ggml_test_tuning_LDFLAGS = $(doubled_ldflags)
$(tests_ggml_librig_la_OBJECTS) $(tests_ggml_test_attention_OBJECTS) \
	$(tests_ggml_test_detours_OBJECTS) \
	$(tests_ggml_test_encoders_OBJECTS) \
	$(tests_ggml_test_equivalents_OBJECTS) \
	$(tests_ggml_test_fusions_OBJECTS) \
	$(tests_ggml_test_fuzzed_OBJECTS) \
	$(tests_ggml_test_graphs_OBJECTS) \
	$(tests_ggml_test_hazards_OBJECTS) \
	$(tests_ggml_test_loading_OBJECTS) \
	$(tests_ggml_test_tuning_OBJECTS): Makefile

# All of ggml's and llama.cpp's own suites, of which `make check` runs samples.
check-operations check-architectures: all
	$(AM_TESTS_ENVIRONMENT) $(SHELL) $(srcdir)/tests/ggml/test_$(@:check-%=%).sh all
endif
