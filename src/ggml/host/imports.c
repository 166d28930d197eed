#include "ggml/host/imports.h"

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef const struct ggml_tensor *tensor;

/* Result, name, parameters and arguments.  */
#if PLUGIN_FOR_OLLAMA
#define OF_THE_REGISTRY(X) /* see ollama.c */
#else
#define OF_THE_REGISTRY(X)                                                                         \
    X(ggml_backend_t, ggml_backend_init_by_type, (enum ggml_backend_dev_type a, const char *b),    \
      (a, b))
#endif
#define WITH_RESULTS(X)                                                                            \
    OF_THE_REGISTRY(X)                                                                             \
    X(bool, ggml_are_same_shape, (tensor a, tensor b), (a, b))                                     \
    X(bool, ggml_are_same_stride, (tensor a, tensor b), (a, b))                                    \
    X(void *, ggml_backend_buffer_get_base, (ggml_backend_buffer_t a), (a))                        \
    X(ggml_backend_buffer_t, ggml_backend_buffer_init,                                             \
      (ggml_backend_buffer_type_t a, struct ggml_backend_buffer_i b, void *c, size_t d),           \
      (a, b, c, d))                                                                                \
    X(bool, ggml_backend_buffer_is_host, (ggml_backend_buffer_t a), (a))                           \
    X(ggml_backend_buffer_t, ggml_backend_buft_alloc_buffer,                                       \
      (ggml_backend_buffer_type_t a, size_t b), (a, b))                                            \
    X(size_t, ggml_backend_buft_get_alignment, (ggml_backend_buffer_type_t a), (a))                \
    X(ggml_backend_buffer_t, ggml_backend_cpu_buffer_from_ptr, (void *a, size_t b), (a, b))        \
    X(ggml_backend_buffer_type_t, ggml_backend_cpu_buffer_type, (void), ())                        \
    X(enum ggml_status, ggml_backend_graph_compute, (ggml_backend_t a, struct ggml_cgraph * b),    \
      (a, b))                                                                                      \
    X(bool, ggml_backend_supports_op, (ggml_backend_t a, tensor b), (a, b))                        \
    X(enum ggml_status, ggml_backend_view_init, (struct ggml_tensor * a), (a))                     \
    X(struct ggml_tensor *, ggml_get_next_tensor,                                                  \
      (const struct ggml_context *a, struct ggml_tensor *b), (a, b))                               \
    X(struct ggml_context *, ggml_init, (struct ggml_init_params a), (a))                          \
    X(size_t, ggml_tensor_overhead, (void), ())                                                    \
    X(int64_t, ggml_blck_size, (enum ggml_type a), (a))                                            \
    X(enum ggml_glu_op, ggml_get_glu_op, (tensor a), (a))                                          \
    X(enum ggml_unary_op, ggml_get_unary_op, (tensor a), (a))                                      \
    X(const char *, ggml_glu_op_name, (enum ggml_glu_op a), (a))                                   \
    X(bool, ggml_is_contiguous, (tensor a), (a))                                                   \
    X(bool, ggml_is_empty, (tensor a), (a))                                                        \
    X(bool, ggml_is_matrix, (tensor a), (a))                                                       \
    X(bool, ggml_is_quantized, (enum ggml_type a), (a))                                            \
    X(bool, ggml_is_vector, (tensor a), (a))                                                       \
    X(size_t, ggml_nbytes, (tensor a), (a))                                                        \
    X(int64_t, ggml_nelements, (tensor a), (a))                                                    \
    X(int64_t, ggml_nrows, (tensor a), (a))                                                        \
    X(const char *, ggml_op_desc, (tensor a), (a))                                                 \
    X(const char *, ggml_op_name, (enum ggml_op a), (a))                                           \
    X(size_t, ggml_row_size, (enum ggml_type a, int64_t b), (a, b))                                \
    X(const char *, ggml_type_name, (enum ggml_type a), (a))                                       \
    X(size_t, ggml_type_size, (enum ggml_type a), (a))                                             \
    X(const char *, ggml_unary_op_name, (enum ggml_unary_op a), (a))                               \
    X(ggml_backend_dev_t, ggml_backend_get_device, (ggml_backend_t a), (a))                        \
    X(ggml_backend_buffer_type_t, ggml_backend_buffer_get_type, (ggml_backend_buffer_t a), (a))    \
    X(ggml_backend_dev_t, ggml_backend_buft_get_device, (ggml_backend_buffer_type_t a), (a))       \
    X(ggml_backend_reg_t, ggml_backend_dev_backend_reg, (ggml_backend_dev_t a), (a))               \
    X(struct ggml_cgraph *, ggml_new_graph_custom, (struct ggml_context * a, size_t b, bool c),    \
      (a, b, c))                                                                                   \
    X(struct ggml_tensor *, ggml_new_tensor_2d,                                                    \
      (struct ggml_context * a, enum ggml_type b, int64_t c, int64_t d), (a, b, c, d))             \
    X(struct ggml_tensor *, ggml_scale,                                                            \
      (struct ggml_context * a, struct ggml_tensor * b, float c), (a, b, c))                       \
    X(struct ggml_tensor *, ggml_set_name, (struct ggml_tensor * a, const char *b), (a, b))        \
    X(struct ggml_tensor *, ggml_view_1d,                                                          \
      (struct ggml_context * a, struct ggml_tensor * b, int64_t c, size_t d), (a, b, c, d))        \
    X(const char *, ggml_version, (void), ())
#define WITHOUT_RESULTS(X)                                                                         \
    X(void, ggml_backend_buffer_free, (ggml_backend_buffer_t a), (a))                              \
    X(void, ggml_backend_dev_get_props, (ggml_backend_dev_t a, struct ggml_backend_dev_props * b), \
      (a, b))                                                                                      \
    X(void, ggml_build_forward_expand, (struct ggml_cgraph * a, struct ggml_tensor * b), (a, b))   \
    X(void, ggml_set_output, (struct ggml_tensor * a), (a))                                        \
    X(void, ggml_free, (struct ggml_context * a), (a))                                             \
    X(void, ggml_backend_free, (ggml_backend_t a), (a))                                            \
    X(void, ggml_backend_tensor_get, (tensor a, void *b, size_t c, size_t d), (a, b, c, d))        \
    X(void, ggml_backend_tensor_set, (struct ggml_tensor * a, const void *b, size_t c, size_t d),  \
      (a, b, c, d))
#define IMPORTS(X) WITH_RESULTS(X) WITHOUT_RESULTS(X) X(void, ggml_log_internal, , )

#define POINTER(result, name, parameters, arguments) static __typeof__(name) *their_##name;
IMPORTS(POINTER)

const char *plugin_import(void *ggml)
{
#define ROW(result, name, parameters, arguments) {#name, (void **)&their_##name},
    static const struct {
        const char *name;
        void **pointer;
    } imports[] = {IMPORTS(ROW)};
    const char *missing = NULL;
    for (size_t i = 0; i < sizeof imports / sizeof *imports; i++)
        if (!(*imports[i].pointer = dlsym(ggml, imports[i].name)))
            missing = imports[i].name;
    return missing;
}

#define PASS_ON(result, name, parameters, arguments)                                               \
    result name parameters                                                                         \
    {                                                                                              \
        return their_##name arguments;                                                             \
    }
WITH_RESULTS(PASS_ON)

#define CALL(result, name, parameters, arguments)                                                  \
    result name parameters                                                                         \
    {                                                                                              \
        their_##name arguments;                                                                    \
    }
WITHOUT_RESULTS(CALL)

void ggml_log_internal(enum ggml_log_level level, const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    their_ggml_log_internal(level, "%s", line);
}

/* For the assertions in ggml's headers. */
void ggml_abort(const char *file, int line, const char *format, ...)
{
    (void)format;
    fprintf(stderr, "clinear: an assertion failed at %s:%d\n", file, line);
    abort();
}
