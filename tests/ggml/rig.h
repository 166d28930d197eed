/* Drives the plug-in as llama.cpp does: through ggml's loader and scheduler, beside the CPU. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include <ggml-backend.h>

/* A checked fixture. */
void rig_set_up(void);
void rig_tear_down(void);

/* Whether ggml accepts the plug-in. A process gets one answer, so tests must fork. */
bool rig_try_load(void);

/* Loads the plug-in on $CLINEAR_DEVICE, or else device 0, and starts the scheduler. */
void rig_start(void);

/* All that has been logged. */
extern char rig_log[];

/* For new nodes. */
extern struct ggml_context *rig_nodes;

/* The same random weights twice: on the device, and decoded by ggml to F32 on the host. */
typedef struct {
    struct ggml_tensor *ours, *twin;
} rig_weights;

rig_weights rig_add_weights(enum ggml_type type, int64_t k, int64_t n, int64_t experts);
struct ggml_tensor *rig_add_floats(int64_t k, int64_t rows, int64_t matrices);

/* As in llama.cpp, this is a view of the first columns of a wider matrix. */
struct ggml_tensor *rig_add_picks(int64_t experts, int64_t picks, int64_t tokens);

ggml_backend_buffer_type_t rig_weights_type(void);

/* Asks, as llama.cpp does before it loads a model, whether such a weight may go to the device. */
bool rig_propose(const char *name, enum ggml_type type, int64_t k, int64_t n);

enum ggml_status rig_compute(struct ggml_tensor *node);

/* Computes both. The plug-in must take every product under `ours`, and none under `twin`. */
void rig_assert_agree(struct ggml_tensor *ours, struct ggml_tensor *twin);

#endif
