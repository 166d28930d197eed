# make check-mesa: optional, since it needs Debian's apt, gcc-aarch64-linux-gnu and qemu-user.
EXTRA_DIST += tests/mesa/gate.sh tests/mesa/on.sh tests/mesa/private_bytes.c tests/mesa/unpack.sh
MESA_SUITE = sid
MESA_DEVICES = radeonsi zink adreno-630 adreno-750 mali-g610 mali-g52 mali-t860 v3d
MESA_KERNELS =

.PHONY: check-mesa
check-mesa: all
	$(MAKE) $(AM_MAKEFLAGS) tests/offline/write_programs
	status=0; for device in $(MESA_DEVICES); do \
		$(SHELL) $(srcdir)/tests/mesa/gate.sh tests/offline/write_programs tests/scratch/mesa \
			$(MESA_SUITE) $$device $(MESA_KERNELS) || status=1; \
	done; exit $$status
