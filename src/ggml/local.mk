if HAVE_GGML_SOURCE
plugindir = $(libdir)/clinear
plugin_LTLIBRARIES = libggml-clinear.la
libggml_clinear_la_CPPFLAGS = $(AM_CPPFLAGS) $(GGML_CFLAGS)
libggml_clinear_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
# ggml's own symbols come from the program that loads the plug-in. It is never unloaded, because a
# driver's threads may outlive it.
libggml_clinear_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete
libggml_clinear_la_LIBADD = libclinear.la $(OPENCL_LIBS)
libggml_clinear_la_SOURCES = \
	src/ggml/backend.c src/ggml/backend.h \
	src/ggml/budget.c src/ggml/budget.h \
	src/ggml/device.c src/ggml/device.h \
	src/ggml/experts.c \
	src/ggml/pinned.c src/ggml/pinned.h \
	src/ggml/plans.c src/ggml/plans.h \
	src/ggml/plugin.c \
	src/ggml/products.c src/ggml/products.h \
	src/ggml/report.h \
	src/ggml/rows.c src/ggml/rows.h \
	src/ggml/stream.c src/ggml/stream.h \
	src/ggml/weights.c src/ggml/weights.h

# Installing relinks against the installed library. The variable keeps Automake's own rule.
install_plugin = install-pluginLTLIBRARIES
$(install_plugin): install-libLTLIBRARIES
endif
