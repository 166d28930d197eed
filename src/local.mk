# The tests link libcore.la to reach what the installed library hides.
noinst_LTLIBRARIES = src/libcore.la
src_libcore_la_LIBADD = $(OPENCL_LIBS) -lm
src_libcore_la_SOURCES = \
	src/base/error.c src/base/error.h \
	src/base/sizes.h \
	src/base/text.c src/base/text.h \
	src/format/format.c src/format/format.h \
	src/format/reference.c \
	src/format/twins.c src/format/twins.h

lib_LTLIBRARIES = libclinear.la
libclinear_la_SOURCES =
libclinear_la_LIBADD = src/libcore.la
libclinear_la_LDFLAGS = -version-info 1:0:0 -no-undefined \
	-Wl,--version-script=$(srcdir)/src/clinear.map
EXTRA_libclinear_la_DEPENDENCIES = src/clinear.map
EXTRA_DIST += src/clinear.map

include src/gguf/local.mk
