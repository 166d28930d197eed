#include "gguf/foreign.h"

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

#define CONVERT "convert the model with llama.cpp's convert_hf_to_gguf.py"
#define OLD_GGML "this is a GGML file from before GGUF; get a GGUF release of the model"

static const struct {
    size_t offset;
    const char *signature;
    const char *verdict;
} signatures[] = {
    {0, "version https://git-lfs", "this is a Git LFS pointer, not the model; run git lfs pull"},
    {0, "\x93NUMPY", "this is a NumPy .npy file, not GGUF: it has no named tensors"},
    {0, "PK\3\4", "this is a zip archive (.npz or a PyTorch checkpoint), not GGUF; " CONVERT},
    {0, "lmgg", OLD_GGML},
    {0, "fmgg", OLD_GGML},
    {0, "tjgg", OLD_GGML},
    {8, "{\"", "this is a safetensors file, not GGUF; " CONVERT},
};

static bool holds_at(const uint8_t *file, size_t size, size_t offset, const char *text)
{
    return size >= offset + strlen(text) && memcmp(file + offset, text, strlen(text)) == 0;
}

/* A tag, after any blank lines and byte order mark. */
static bool is_markup(const uint8_t *file, size_t size)
{
    size_t at = 0;
    while (at < size && file[at] && strchr(" \t\r\n\xef\xbb\xbf", file[at]))
        at++;
    return holds_at(file, size, at, "<!") || holds_at(file, size, at, "<h") ||
           holds_at(file, size, at, "<H") || holds_at(file, size, at, "<?");
}

const char *cln_foreign_file(const uint8_t *file, size_t size)
{
    for (size_t i = 0; i < CLN_COUNT(signatures); i++)
        if (holds_at(file, size, signatures[i].offset, signatures[i].signature))
            return signatures[i].verdict;
    if (is_markup(file, size))
        return "this is an HTML page, not the model; download the file's raw link instead";
    return "this is not a GGUF file: it does not begin with \"GGUF\"";
}
