# make peers: builds the benchmarks of docs/performance.md.
peer_programs = tests/peers/latency tests/peers/peers tests/peers/sweep
EXTRA_PROGRAMS += $(peer_programs)
CLEANFILES += $(peer_programs)
peers_ldadd = src/cli/libcommand.la src/libcore.la -ldl

tests_peers_latency_LDADD = $(peers_ldadd)
tests_peers_peers_LDADD = $(peers_ldadd)
tests_peers_peers_SOURCES = \
	tests/peers/clblast.c \
	tests/peers/cublas.c \
	tests/peers/ggml.c \
	tests/peers/openblas.c \
	tests/peers/peer.h \
	tests/peers/peers.c \
	tests/peers/transposed.c
tests_peers_sweep_LDADD = $(peers_ldadd)
tests_peers_sweep_SOURCES = tests/peers/ggml.c tests/peers/peer.h tests/peers/sweep.c

.PHONY: peers
peers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(peer_programs)

EXTRA_DIST += \
	tests/peers/advice.sh \
	tests/peers/candidates.py \
	tests/peers/disguise.c \
	tests/peers/fit.py \
	tests/peers/llama.py \
	tests/peers/make_model.py \
	tests/peers/model_figures.py \
	tests/peers/models.py \
	tests/peers/pages.py \
	tests/peers/product_figures.py \
	tests/peers/publish.py \
	tests/peers/run.sh \
	tests/peers/slowly.c
