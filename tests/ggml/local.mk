EXTRA_DIST += tests/ggml/make_random_model.py tests/ggml/test_plugin.sh tests/ggml/time_shares.c

if HAVE_GGML_LIBS
ggml_tests = tests/ggml/test_loading tests/ggml/test_products
TESTS += $(ggml_tests)
check_PROGRAMS += $(ggml_tests)

ggml_cppflags = $(AM_CPPFLAGS) $(GGML_CFLAGS)
ggml_ldadd = tests/ggml/librig.la tests/libsupport.la libclinear.la $(CHECK_LIBS) $(GGML_LIBS) -lm

check_LTLIBRARIES += tests/ggml/librig.la
tests_ggml_librig_la_SOURCES = tests/ggml/rig.c tests/ggml/rig.h
tests_ggml_librig_la_CPPFLAGS = $(ggml_cppflags) \
	-DPLUGIN_PATH='"$(abs_builddir)/.libs/libggml-clinear.so"'

tests_ggml_test_loading_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_loading_LDADD = $(ggml_ldadd) -ldl
tests_ggml_test_loading_LDFLAGS = -export-dynamic
tests_ggml_test_products_CPPFLAGS = $(ggml_cppflags)
tests_ggml_test_products_LDADD = $(ggml_ldadd)
else
TESTS += tests/ggml/test_plugin.sh
endif
