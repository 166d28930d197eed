EXTRA_DIST += src/ggml/host/plugin.map src/ggml/host/find.sh src/ggml/host/releases.sh

plugin_sources = \
	src/ggml/backend.c src/ggml/backend.h \
	src/ggml/buffer.c src/ggml/buffer.h \
	src/ggml/choice.c src/ggml/choice.h \
	src/ggml/device.c src/ggml/device.h \
	src/ggml/memory.c src/ggml/memory.h \
	src/ggml/pinned.c src/ggml/pinned.h \
	src/ggml/placement.c src/ggml/placement.h \
	src/ggml/registry.c src/ggml/registry.h \
	src/ggml/report.h \
	src/ggml/settings.c src/ggml/settings.h \
	src/ggml/transfer.c src/ggml/transfer.h \
	src/ggml/fuse/experts.c \
	src/ggml/fuse/formulas.c \
	src/ggml/fuse/fuse.c src/ggml/fuse/fuse.h \
	src/ggml/fuse/hazards.c src/ggml/fuse/hazards.h \
	src/ggml/fuse/heads.c \
	src/ggml/fuse/hybrids.c \
	src/ggml/fuse/products.c \
	src/ggml/fuse/rules.h \
	src/ggml/graph/compile.c src/ggml/graph/compile.h \
	src/ggml/graph/detour.c src/ggml/graph/detour.h \
	src/ggml/graph/lower.c src/ggml/graph/lower.h \
	src/ggml/graph/place.c src/ggml/graph/place.h \
	src/ggml/graph/profile.c src/ggml/graph/profile.h \
	src/ggml/graph/replay.c src/ggml/graph/replay.h \
	src/ggml/graph/signature.c src/ggml/graph/signature.h \
	src/ggml/ops/attention.c \
	src/ggml/ops/builder.c src/ggml/ops/builder.h \
	src/ggml/ops/copy.c \
	src/ggml/ops/experts.c \
	src/ggml/ops/formulas.c \
	src/ggml/ops/heads.c \
	src/ggml/ops/names.c src/ggml/ops/names.h \
	src/ggml/ops/operand.c src/ggml/ops/operand.h \
	src/ggml/ops/ops.h \
	src/ggml/ops/product.c \
	src/ggml/ops/program.c src/ggml/ops/program.h \
	src/ggml/ops/recurrences.c \
	src/ggml/ops/rows.c \
	src/ggml/ops/step.h \
	src/ggml/ops/table.c src/ggml/ops/table.h

if HAVE_GGML_SOURCE
noinst_LTLIBRARIES += src/ggml/libplugin.la
src_ggml_libplugin_la_CPPFLAGS = $(AM_CPPFLAGS) $(GGML_CFLAGS)
src_ggml_libplugin_la_SOURCES = $(plugin_sources)

# One file that holds the library too, and so loads from anywhere. Libtool links it as a program,
# since it makes no module under --disable-shared. It is never unloaded, because a driver's threads
# may outlive it.
plugindir = $(libdir)/clinear
plugin_PROGRAMS = libggml-clinear.so
libggml_clinear_so_SOURCES = src/ggml/host/entry.c src/ggml/host/imports.c src/ggml/host/imports.h
libggml_clinear_so_CPPFLAGS = $(src_ggml_libplugin_la_CPPFLAGS)
libggml_clinear_so_CFLAGS = $(AM_CFLAGS) -fPIC
libggml_clinear_so_LDADD = src/ggml/libplugin.la src/libcore.la
libggml_clinear_so_LDFLAGS = -Wc,-shared -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/ggml/host/plugin.map
EXTRA_libggml_clinear_so_DEPENDENCIES = src/ggml/host/plugin.map

# Configuring again may name other headers, which are no newer than the objects.
$(src_ggml_libplugin_la_OBJECTS) $(libggml_clinear_so_OBJECTS): Makefile
endif
