EXTRA_DIST += \
	tests/fuzz/fuzz.h \
	tests/fuzz/fuzz_gguf.c \
	tests/fuzz/fuzz_npy.c \
	tests/fuzz/fuzz_tuning.c \
	tests/fuzz/run.sh \
	tests/fuzz/seeds.c
