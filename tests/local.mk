# Caches go under the build folder: PoCL shows no device when its own is unwritable. It builds sooner
# without its vectorizer, and a plain kernel without its optimizer, which the tests of shapes and values keep.
AM_TESTS_ENVIRONMENT = \
	case '$@' in \
	*/test_weak* | */test_commands* | */test_formats* | */test_gates* | */test_properties* | */test_rounded* | */test_vetting*) \
		export POCL_WORK_GROUP_METHOD=loops ;; \
	tests/driver/* | tests/files/* | tests/interface/*) export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable ;; \
	esac; \
	export srcdir='$(abs_srcdir)' CLINEAR='$(abs_builddir)/clinear' \
	plugindir='$(libdir)/clinear' SCRATCH='$(abs_builddir)/tests/scratch'; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$$SCRATCH/pocl}" CLINEAR_CACHE_DIR="$$SCRATCH/clinear"; \
	$(ggml_environment) $(MKDIR_P) "$$SCRATCH";
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = $(SHELL)

EXTRA_DIST += tests/installed.sh

clean-local:
	rm -rf tests/scratch

AM_CPPFLAGS += -I$(srcdir)/tests $(CHECK_CFLAGS)

if HAVE_CHECK
# A test program is tests/**/test_NAME.c. It defines test_suite(), and links as LDADD says.
LDADD = tests/libsupport.la src/libcore.la $(CHECK_LIBS)
check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = \
	tests/support/array.c tests/support/array.h \
	tests/support/device.c tests/support/device.h \
	tests/support/edges.c tests/support/edges.h \
	tests/support/known.c tests/support/known.h \
	tests/support/main.c tests/support/suite.h \
	tests/support/product.c tests/support/product.h \
	tests/support/random.c tests/support/random.h

# The slowest come first, for `make -j check`.
include tests/ggml/local.mk

library_tests = \
	tests/kernels/test_formats \
	tests/kernels/test_gates \
	tests/kernels/test_properties \
	tests/kernels/test_rounded \
	tests/kernels/test_shapes \
	tests/kernels/test_values \
	tests/interface/test_blas \
	tests/interface/test_choice \
	tests/interface/test_custom \
	tests/interface/test_overlap \
	tests/interface/test_plans \
	tests/interface/test_refusals
TESTS += $(library_tests)
check_PROGRAMS += $(library_tests) tests/kernels/test_table

include tests/driver/local.mk
include tests/files/local.mk

installcheck-local: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) tests/files/make_model$(EXEEXT)
	CC='$(CC)' $(SHELL) $(srcdir)/tests/installed.sh $(srcdir) '$(libdir)' tests/files/make_model '$(docdir)'
else
check-local:
	@echo 'The tests need Check: install it and run ./configure --enable-tests.' >&2; exit 1
endif

include tests/fuzz/local.mk
include tests/mesa/local.mk
include tests/model/local.mk
include tests/peers/local.mk

# make check-compilers: optional, since it needs Intel's ocloc, clang and libclc.
EXTRA_PROGRAMS += tests/offline/write_programs
CLEANFILES += tests/offline/write_programs
EXTRA_DIST += tests/offline/compile.sh
tests_offline_write_programs_SOURCES = tests/offline/write_programs.c tests/support/known.c
tests_offline_write_programs_CFLAGS = $(AM_CFLAGS)
tests_offline_write_programs_LDADD = src/libcore.la

.PHONY: check-architectures check-compilers check-operations
check-compilers: all
	$(MAKE) $(AM_MAKEFLAGS) tests/offline/write_programs
	$(SHELL) $(srcdir)/tests/offline/compile.sh tests/offline/write_programs tests/scratch/offline

# All that CI checks, and not the samples that it takes. It needs a checkout, and root on Debian 12.
.PHONY: ci-whole
ci-whole:
	WHOLE=1 $(srcdir)/.ci/run

# Other systems. These are optional, since they need Debian's apt, cross-compilers, and QEMU or Wine.
EXTRA_DIST += tests/cross/arm.sh tests/cross/musl.sh tests/cross/windows.sh
cross = $(SHELL) $(srcdir)/tests/cross
cross_ggml = `test -z '$(GGML_SOURCE_DIR)' || echo --with-ggml-source='$(GGML_SOURCE_DIR)'`
.PHONY: build-aarch64 check-aarch64 build-armhf check-armhf build-musl build-windows check-windows
build-aarch64 check-aarch64: distdir
	$(cross)/arm.sh $(@:-aarch64=) arm64 $(distdir) tests/scratch/aarch64
build-armhf check-armhf: distdir
	$(cross)/arm.sh $(@:-armhf=) armhf $(distdir) tests/scratch/armhf
build-musl: distdir
	$(cross)/musl.sh $(distdir) tests/scratch/musl $(cross_ggml)
build-windows check-windows: distdir
	$(cross)/windows.sh $(@:-windows=) $(distdir) tests/scratch/windows $(cross_ggml)
