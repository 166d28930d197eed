src_libcore_la_SOURCES += \
	src/gguf/bounds.h \
	src/gguf/cursor.h \
	src/gguf/foreign.c src/gguf/foreign.h \
	src/gguf/gguf.c \
	src/gguf/mapping.c src/gguf/mapping.h \
	src/gguf/metadata.c src/gguf/metadata.h \
	src/gguf/nearest.c src/gguf/nearest.h \
	src/gguf/parse.c src/gguf/parse.h \
	src/gguf/table.c src/gguf/table.h \
	src/gguf/value.c src/gguf/value.h
