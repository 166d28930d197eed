EXTRA_DIST += $(host_files) src/ggml/host/sitecustomize.py

host_sources = \
	src/ggml/builds.c src/ggml/builds.h \
	src/ggml/host/entry.c \
	src/ggml/host/imports.c src/ggml/host/imports.h \
	src/ggml/host/layout.c src/ggml/host/layout.h
host_files = src/ggml/host/ollama.c src/ggml/host/plugin.map src/ggml/host/release.c src/ggml/host/releases.sh src/ggml/host/self_test.c

plugin_sources = \
	src/ggml/backend.c src/ggml/backend.h \
	src/ggml/buffer.c src/ggml/buffer.h \
	src/ggml/choice.c src/ggml/choice.h \
	src/ggml/device.c src/ggml/device.h \
	src/ggml/dialect.h \
	src/ggml/extra.h \
	src/ggml/memory.c src/ggml/memory.h \
	src/ggml/pinned.c src/ggml/pinned.h \
	src/ggml/placement.c src/ggml/placement.h \
	src/ggml/registry.c src/ggml/registry.h \
	src/ggml/report.h \
	src/ggml/settings.c src/ggml/settings.h \
	src/ggml/transfer.c src/ggml/transfer.h \
	src/ggml/fuse/attention.c \
	src/ggml/fuse/experts.c \
	src/ggml/fuse/formulas.c \
	src/ggml/fuse/fuse.c src/ggml/fuse/fuse.h \
	src/ggml/fuse/hazards.c src/ggml/fuse/hazards.h \
	src/ggml/fuse/heads.c \
	src/ggml/fuse/hybrids.c \
	src/ggml/fuse/products.c \
	src/ggml/fuse/rules.h \
	src/ggml/fuse/windows.c \
	src/ggml/graph/compile.c src/ggml/graph/compile.h \
	src/ggml/graph/detour.c src/ggml/graph/detour.h \
	src/ggml/graph/exact.c src/ggml/graph/exact.h \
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
	src/ggml/ops/images.c \
	src/ggml/ops/join.c \
	src/ggml/ops/names.c src/ggml/ops/names.h \
	src/ggml/ops/operand.c src/ggml/ops/operand.h \
	src/ggml/ops/ops.h \
	src/ggml/ops/ports.c \
	src/ggml/ops/product.c \
	src/ggml/ops/program.c src/ggml/ops/program.h \
	src/ggml/ops/recurrences.c \
	src/ggml/ops/rows.c \
	src/ggml/ops/sorting.c \
	src/ggml/ops/step.h \
	src/ggml/ops/table.c src/ggml/ops/table.h \
	src/ggml/ops/windows.c

plugindir = $(libdir)/clinear

if HAVE_GGML_SOURCE
noinst_LTLIBRARIES += src/ggml/libplugin.la
src_ggml_libplugin_la_CPPFLAGS = $(AM_CPPFLAGS) $(GGML_CFLAGS)
src_ggml_libplugin_la_SOURCES = $(plugin_sources)

# Configuring again may name other headers, which are no newer than the objects.
$(src_ggml_libplugin_la_OBJECTS): Makefile
endif

if !WINDOWS
plugin_PROGRAMS = clinear-builder
clinear_builder_SOURCES = src/builder/main.c
clinear_builder_LDADD = src/libcore.la

if HAVE_GGML_SOURCE
# One file that holds the library too, and so loads from anywhere. Libtool links it as a program,
# since it makes no module under --disable-shared. It is never unloaded, because a driver's threads
# may outlive it.
plugin_PROGRAMS += libggml-clinear.so
libggml_clinear_so_SOURCES = $(host_sources)
libggml_clinear_so_CPPFLAGS = $(src_ggml_libplugin_la_CPPFLAGS)
libggml_clinear_so_CFLAGS = $(AM_CFLAGS) -fPIC
libggml_clinear_so_LDADD = src/ggml/libplugin.la src/libcore.la
libggml_clinear_so_LDFLAGS = -Wc,-shared -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/ggml/host/plugin.map
EXTRA_libggml_clinear_so_DEPENDENCIES = src/ggml/host/plugin.map

$(libggml_clinear_so_OBJECTS): Makefile
endif

# What `clinear setup` builds a plug-in from, with no checkout.
plugin_SCRIPTS = clinear-setup
plugin_DATA = plugin-core.a plugin-source.tar
CLEANFILES += $(plugin_DATA)
builds = builds-$(PACKAGE_VERSION)

plugin-core.a: src/libcore.la
	$(AM_V_GEN)cp src/.libs/libcore.a $@

plugin-source.tar: $(plugin_sources) $(host_sources) $(host_files) src/libcore.la
	$(AM_V_GEN)(cd $(srcdir) && $(AMTAR) -cf - `find cl include src -name '*.h'` \
		`find src/ggml -name '*.c'` src/ggml/host/plugin.map src/ggml/host/releases.sh) >$@

# After the kit, since setup takes builds that are older for stale.
install-data-hook:
	test ! -d $(builds) || { $(MKDIR_P) '$(DESTDIR)$(plugindir)/$(builds)' && \
		$(INSTALL) $(builds)/*.so '$(DESTDIR)$(plugindir)/$(builds)' && \
		$(INSTALL) libggml-clinear.so '$(DESTDIR)$(plugindir)'; }

uninstall-local:
	rm -rf '$(DESTDIR)$(plugindir)/$(builds)' '$(DESTDIR)$(plugindir)/libggml-clinear.so' '$(DESTDIR)$(pythonhookdir)/__pycache__'

distclean-local:
	rm -rf $(builds) libggml-clinear.so clinear-python
endif

pythonhookdir = $(plugindir)/clinear-python
pythonhook_DATA = clinear-python/sitecustomize.py
CLEANFILES += clinear-python/sitecustomize.py
clinear-python/sitecustomize.py: src/ggml/host/sitecustomize.py
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $(srcdir)/src/ggml/host/sitecustomize.py >$@
