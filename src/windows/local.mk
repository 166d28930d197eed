if WINDOWS
AM_CPPFLAGS += -Iwindows-headers -include $(srcdir)/src/windows/posix.h
# MinGW's isnan has a branch for each type.
AM_CFLAGS += -Wno-float-conversion
src_libcore_la_SOURCES += src/windows/files.c src/windows/posix.h src/windows/system.c src/windows/wide.h
src_cli_libcommand_la_SOURCES += src/windows/process.c
clinear_SOURCES += src/windows/start.c
# Nothing needs a DLL of MinGW's.
standalone = -Wl,--whole-archive,-l:libwinpthread.a,--no-whole-archive
clinear_LDFLAGS = -Wl,--wrap=main $(standalone)
libclinear_la_LDFLAGS += -Wc,-static-libgcc $(standalone)

# posix.h has all that clinear takes from these.
absent_headers = windows-headers/dlfcn.h windows-headers/sys/mman.h windows-headers/sys/utsname.h
BUILT_SOURCES += $(absent_headers)
CLEANFILES += $(absent_headers)
$(absent_headers):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && : >$@

if HAVE_GGML_SOURCE
noinst_LTLIBRARIES += src/windows/libhost.la
src_windows_libhost_la_SOURCES = $(host_sources)
src_windows_libhost_la_CPPFLAGS = $(src_ggml_libplugin_la_CPPFLAGS)

# Beside the command, which looks for it there.
bin_SCRIPTS = ggml-clinear.dll
CLEANFILES += ggml-clinear.dll
ggml-clinear.dll: src/windows/libhost.la src/ggml/libplugin.la src/libcore.la src/ggml/host/plugin.map
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(LDFLAGS) $(standalone) -static-libgcc -shared -o $@ -Wl,--version-script=$(srcdir)/src/ggml/host/plugin.map \
		-Wl,--whole-archive src/windows/.libs/libhost.a -Wl,--no-whole-archive \
		src/ggml/.libs/libplugin.a src/.libs/libcore.a $(OPENCL_LIBS) $(LIBS)
endif
else
src_libcore_la_SOURCES += src/base/mapped.c src/base/spawn.c
src_cli_libcommand_la_SOURCES += src/cli/process.c
# It is never unloaded, since it may have installed a signal's handler.
libclinear_la_LDFLAGS += -Wl,-z,nodelete
endif
