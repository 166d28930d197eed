/* Fused and placed, a random graph's steps read just what they would have read unfused, and leave
 * the same behind. Memory is simulated word by word, so no program is built. Needs a device. */
#include "driver/double.h"
#include "ggml/fuse/fuse.h"
#include "ggml/graph/lower.h"
#include "ggml/graph/place.h"
#include "ggml/ops/names.h"
#include "ggml/random_graph.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <stdlib.h>

enum { MOST_STEPS = 512, MOST_BUFFERS = 4, MOST_WORDS = 1 << 19, UNWRITTEN = -1 };

/* What lies in a word of memory. */
typedef struct {
    const plugin_value *value;
    size_t offset; /* in that */
    int writer;    /* the place of the unfused step */
    size_t turn;   /* of the last step that used it */
    int64_t index; /* as which of a tensor's values that read it; -1 if in another way too */
} word;

static word memory[MOST_BUFFERS][MOST_WORDS];
static cl_mem buffers[MOST_BUFFERS];

/* A tensor as it was before it was placed. */
typedef struct {
    const plugin_value *value;
    struct ggml_tensor view;
    plugin_tensor placed;
} operand;

typedef struct {
    operand at[PLUGIN_MOST_TENSORS];
    size_t reads, count;
} operands;

static plugin_program program;
static operands unfused[MOST_STEPS], fused[MOST_STEPS];
static int seed;
static size_t turn; /* counts the steps of all graphs */

static operand operand_for(plugin_tensor tensor)
{
    return (operand){plugin_value_of(tensor), *tensor, tensor};
}

static void note_operands(operands *all)
{
    for (size_t at = 0; at < program.count; at++) {
        const plugin_step *step = &program.places[at].step;
        plugin_tensor tensors[PLUGIN_MOST_TENSORS];
        all[at].reads = all[at].count = plugin_list_tensors(step, tensors);
        for (size_t i = 0; i < all[at].count; i++)
            all[at].at[i] = operand_for(tensors[i]);
        for (size_t i = 0; i < PLUGIN_MOST_WRITES; i++)
            all[at].reads -= step->writes[i] != NULL;
    }
}

static size_t offset_of(const struct ggml_tensor *tensor, int64_t index)
{
    size_t offset = 0;
    for (size_t side = 0; side < GGML_MAX_DIMS; index /= tensor->ne[side++])
        offset += (size_t)(index % tensor->ne[side]) * tensor->nb[side];
    return offset - offset % sizeof(float); /* two halves share a word */
}

static word *words_of(plugin_tensor placed)
{
    clinear_chunk chunk = plugin_chunk_at(placed, 0);
    size_t i = 0;
    while (buffers[i] && buffers[i] != chunk.buffer)
        i++;
    buffers[i] = chunk.buffer;
    if (chunk.offset + ggml_nbytes(placed) > MOST_WORDS * sizeof(float))
        ck_abort_msg("seed %d needs more memory", seed);
    return &memory[i][chunk.offset / sizeof(float)];
}

static bool has_joined(size_t member, size_t at)
{
    const plugin_place *place = &program.places[member];
    while (place->heir)
        place = place->heir;
    return place == &program.places[at];
}

/* A step of these graphs writes the whole of a value. */
static bool touches(const operands *step, const plugin_value *value, bool writes)
{
    for (size_t i = writes ? step->reads : 0; i < (writes ? step->count : step->reads); i++)
        if (step->at[i].value == value)
            return true;
    return false;
}

static int last_writer_before(size_t end, const plugin_value *value)
{
    while (end > 0 && !touches(&unfused[end - 1], value, true))
        end--;
    return (int)end - 1;
}

/* The first unfused step that reads the value for the fused one: a member, or else a norm that it
 * repeats. */
static size_t reader_for(size_t at, const plugin_value *value, size_t end)
{
    for (size_t i = 0; i < program.count; i++)
        if (has_joined(i, at) && touches(&unfused[i], value, false))
            return i;
    while (!touches(&unfused[--end], value, false))
        continue;
    return end;
}

static size_t end_of_members(size_t at)
{
    size_t end = program.count;
    while (!has_joined(end - 1, at))
        end--;
    return end;
}

static void assert_holds(const operand *of, int writer)
{
    word *words = words_of(of->placed);
    for (int64_t i = 0, count = ggml_nelements(&of->view); i < count; i++) {
        word *found = &words[offset_of(of->placed, i) / sizeof(float)];
        if (found->value != of->value ||
            found->offset != of->view.view_offs + offset_of(&of->view, i) ||
            found->writer != writer)
            ck_abort_msg("seed %d: %s holds what place %d wrote, and not %d", seed, of->view.name,
                         found->writer, writer);
        found->index = found->turn == turn && found->index != i ? -1 : i;
        found->turn = turn;
    }
}

/* Attention may store into those that it reads. */
static bool is_cache(const operand *of)
{
    return of->view.type == GGML_TYPE_F16;
}

/* Caches apart, a fused step may write only where the same lane has read. */
static void store(const operand *of, int writer, bool is_fused)
{
    word *words = words_of(of->placed);
    for (int64_t i = 0, count = ggml_nelements(&of->view); i < count; i++) {
        word *found = &words[offset_of(of->placed, i) / sizeof(float)];
        if (is_fused && !is_cache(of) && found->turn == turn && found->index != i)
            ck_abort_msg("seed %d: place %d overwrites what it uses", seed, writer);
        *found = (word){of->value, of->view.view_offs + offset_of(&of->view, i), writer, turn, -1};
    }
}

static void run_step(size_t at)
{
    const operands *step = &fused[at];
    size_t end = end_of_members(at);
    turn++;
    for (size_t i = 0; i < step->reads; i++) {
        const plugin_value *value = step->at[i].value;
        int writer = last_writer_before(reader_for(at, value, end), value);
        while (writer != UNWRITTEN && has_joined((size_t)writer, at) && is_cache(&step->at[i]))
            writer = last_writer_before((size_t)writer, value);
        assert_holds(&step->at[i], writer);
    }
    for (size_t i = step->reads; i < step->count; i++) {
        size_t writer = end - 1;
        while (!has_joined(writer, at) || !touches(&unfused[writer], step->at[i].value, true))
            writer--;
        store(&step->at[i], (int)writer, program.places[at].is_fused);
    }
}

static void run_program(void)
{
    memset((void *)buffers, 0, sizeof buffers);
    for (const plugin_value *value = program.newest; value; value = value->older) {
        const operand whole = operand_for(&value->tensor);
        if (!value->tensor.view_src && plugin_op_of(&value->tensor) == PLUGIN_NONE &&
            !value->is_moved)
            store(&whole, UNWRITTEN, false);
    }
    for (size_t at = 0; at < program.count; at++)
        if (program.places[at].step.kind != PLUGIN_GONE)
            run_step(at);
    for (const plugin_value *value = program.newest; value; value = value->older) {
        const operand whole = operand_for(&value->tensor);
        if (!value->tensor.view_src && value->tensor.flags & GGML_TENSOR_FLAG_OUTPUT)
            assert_holds(&whole, last_writer_before(program.count, value));
    }
}

/* With room for all values that are in the way, or for few. */
START_TEST(a_fused_graph_reads_and_leaves_the_same)
{
    enum { GRAPHS = 2000, RUNS = 1 << 12, LITTLE_ROOM = 6 << 10 };
    static const plugin_treatment treatments[GGML_DEFAULT_GRAPH_SIZE];
    driver.type = CL_DEVICE_TYPE_GPU;
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    ggml_backend_dev_t device = rig_load();
    size_t steps = 0, gone = 0, moved = 0;
    for (int i = 0, count = (int)test_depth() * GRAPHS; i < count; i++) {
        test_graph graph;
        seed = (int)(test_seed() % RUNS) * count + i;
        ck_assert(open_graph(&graph, device, write_random_graph, seed));
        program = (plugin_program){device->context,
                                   .most_moved_bytes = i % 3 ? SIZE_MAX / 2 : LITTLE_ROOM};
        plugin_lower(&program, graph.graph, treatments);
        ck_assert_uint_le(program.count, MOST_STEPS);
        note_operands(unfused);
        plugin_fuse(&program);
        note_operands(fused);
        ck_assert(plugin_place_values(&program));
        run_program();
        for (size_t at = 0; at < program.count; at++, steps++)
            gone += program.places[at].step.kind == PLUGIN_GONE,
                moved += program.places[at].moved_bytes > 0;
        plugin_program_free(&program);
        close_graph(&graph);
    }
    ck_assert(gone > steps / 4 && moved > steps / 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hazards");
    tcase_add_test(rig_case(suite, "hazards"), a_fused_graph_reads_and_leaves_the_same);
    return suite;
}
