/* Turns operations into plans. After a failure it takes no more, so callers need not check. */
#ifndef PLUGIN_BUILDER_H
#define PLUGIN_BUILDER_H

#include "base/sizes.h"
#include "ggml/memory.h"
#include "ggml/ops/names.h"
#include "op/problem.h"

typedef struct {
    clinear_plan *plan; /* NULL for a detour */
    int node;           /* of a detour: its index in the graph */
    const char *origin; /* the operation or fusion, for the profile */
} plugin_plan;

typedef struct {
    plugin_plan *at;
    size_t count, capacity;
    bool have_outputs; /* that the program will read */
} plugin_plans;

typedef struct {
    plugin_device *device;
    cln_profile profile;       /* the device's, or less */
    clinear_numerics numerics; /* of products */
    const char *origin;
    size_t spare_bytes; /* at the start of the scratch */
    plugin_plans plans;
    clinear_error error; /* CLINEAR_OK so far */
} plugin_builder;

/* Frees all plans but the first `count`. */
void plugin_plans_cut(plugin_plans *plans, size_t count);

/* Whether the failure is one that another way of doing the work may avoid. If so, it is taken back,
 * with all plans but the first `count`. */
bool plugin_take_back(plugin_builder *builder, size_t count);

void plugin_add_detour(plugin_builder *builder, int node);
void plugin_add_product(plugin_builder *builder, const clinear_plan_desc *desc,
                        const cln_fused *fused);

/* An operation of cl/graph, and the kernel that is to do it. */
typedef struct {
    cln_job job;
    cln_kernel chosen;
    cln_needs needs;
} plugin_kernel;

/* With the device's numerics and primitives, and filled in. */
cln_job plugin_job_on(const plugin_device *device, cln_job job);

/* What the job leaves at zero is F32, or one. After a failure too, there is a kernel. */
plugin_kernel plugin_choose(plugin_builder *builder, cln_job job);

/* A cln_dispatch, on tensors. */
typedef struct {
    plugin_kernel kernel;
    const struct ggml_tensor *const *tensors; /* one for each buffer, or NULL */
    size_t tensor_count;
    unsigned int *first_group;
    uint64_t groups, group_work;
} plugin_launch;

#define PLUGIN_TENSORS(...)                                                                        \
    .tensors = (const struct ggml_tensor *[]){__VA_ARGS__},                                        \
    .tensor_count = sizeof((const struct ggml_tensor *[]){__VA_ARGS__}) / sizeof(void *)
#define PLUGIN_ARGUMENTS(is) .first_group = (&(is).first_group)

void plugin_add_launch(plugin_builder *builder, const plugin_launch *launch);

/* As a kernel sees it. NULL is a tensor that is absent. */
cln_tensor plugin_describe(const struct ggml_tensor *tensor);

/* A view with these sizes, and its values in the order of their indices, from `offset` bytes on. */
struct ggml_tensor plugin_packed_in(const struct ggml_tensor *tensor, size_t offset,
                                    const int64_t sizes[GGML_MAX_DIMS]);

/* What rows of heads take of a mask, under ALiBi. */
cln_slopes plugin_slopes_of(float max_bias, int64_t heads);

static inline unsigned plugin_parameter(const struct ggml_tensor *node, size_t index)
{
    return (unsigned)ggml_get_op_params_i32(node, (uint32_t)index);
}

static inline bool plugin_is_plain(enum ggml_type type)
{
    return type == GGML_TYPE_F32 || type == GGML_TYPE_F16 || type == GGML_TYPE_BF16;
}

/* ggml's types are GGUF's, and so are ours. */
static inline bool plugin_can_decode(enum ggml_type type)
{
    return clinear_type_get(type) && clinear_type_get(type)->supported;
}

/* The quantized types that a cache may have. */
static inline bool plugin_can_encode(enum ggml_type type)
{
    return type == GGML_TYPE_Q8_0 || type == GGML_TYPE_Q4_0 || type == GGML_TYPE_Q4_1 ||
           type == GGML_TYPE_Q5_0 || type == GGML_TYPE_Q5_1 || type == GGML_TYPE_IQ4_NL;
}

static inline bool plugin_has_packed_rows(const struct ggml_tensor *tensor)
{
    return tensor->nb[0] == ggml_type_size(tensor->type) || tensor->ne[0] == 1;
}

static inline bool plugin_has_even_rows(const struct ggml_tensor *tensor)
{
    return (tensor->ne[2] == 1 || tensor->nb[2] == (size_t)tensor->ne[1] * tensor->nb[1]) &&
           (tensor->ne[3] == 1 ||
            tensor->nb[3] == (size_t)(tensor->ne[1] * tensor->ne[2]) * tensor->nb[1]);
}

/* NULL has. */
static inline bool plugin_has_float_rows(const struct ggml_tensor *tensor)
{
    return !tensor || (tensor->type == GGML_TYPE_F32 && plugin_has_packed_rows(tensor));
}

static inline bool plugin_is_float_vector(const struct ggml_tensor *tensor, int64_t length)
{
    return ggml_is_vector(tensor) && plugin_has_float_rows(tensor) && tensor->ne[0] == length;
}

/* Whether its rows can be read 16 bytes at a time. */
static inline bool plugin_has_quads(const struct ggml_tensor *tensor)
{
    return (tensor->view_offs | tensor->nb[1] | tensor->nb[2] | tensor->nb[3] |
            ggml_row_size(tensor->type, tensor->ne[0])) %
               CLN_WIDEST_LOAD ==
           0;
}

#endif
