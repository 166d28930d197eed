/* Each fusion saves its launches, and gives way wherever it would be wrong. Needs a device. */
#include "driver/double.h"
#include "ggml/motifs.h"
#include "ggml/rig.h"
#include "support/device.h"

static const motif *current;

/* Only there does a product norm its x. */
static ggml_backend_dev_t load_as_gpu(void)
{
    driver.type = CL_DEVICE_TYPE_GPU, driver.platform = "of an unknown GPU";
    return rig_load();
}

START_TEST(a_fusion_saves_launches)
{
    ggml_backend_dev_t device = load_as_gpu();
    current = motif_at(_i);
    for (int variant = 0; variant == 0 || variant < current->alike; variant++)
        ck_assert_uint_eq(assert_runs_right(device, current->write, variant), current->launches);
    ASSERT_NO_COMPLAINT();
}
END_TEST

static void assert_near_misses_run_right(ggml_backend_dev_t device)
{
    for (int variant = 1; variant < current->variants; variant++)
        assert_runs_right(device, current->write, variant);
}

/* ---- Results that a fusion would skip -------------------------------------------------------- */

/* Each node is in turn an output, and read by another. */
static void write_with_needed_node(test_graph *graph, int variant)
{
    current->write(graph, 0);
    struct ggml_tensor *node = ggml_graph_node(graph->graph, variant / 2);
    if (node->type == GGML_TYPE_F32 && ggml_is_contiguous(node) && node->nb[0] == sizeof(float))
        add_result(graph, variant % 2 ? ggml_neg(graph->nodes, node) : node);
}

static void assert_needed_nodes_are_kept(ggml_backend_dev_t device)
{
    test_graph plain;
    ck_assert(open_graph(&plain, cpu_device(), current->write, 0));
    for (int variant = 0; variant < 2 * ggml_graph_n_nodes(plain.graph); variant++)
        assert_runs_right(device, write_with_needed_node, variant);
    close_graph(&plain);
}

/* ---- Results that lie on what a fusion reads ------------------------------------------------- */

static bool is_read_from(struct ggml_cgraph *graph, const struct ggml_tensor *first,
                         const struct ggml_tensor *source)
{
    bool is_read = false;
    for (int i = ggml_graph_n_nodes(graph) - 1; i >= 0; i--) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        for (size_t side = 0; side < GGML_MAX_SRC && node->src[side]; side++)
            is_read |= node->src[side] == source || node->src[side]->view_src == source;
        if (node == first)
            break;
    }
    return is_read;
}

static void move(test_graph *graph, struct ggml_tensor *tensor, ggml_backend_buffer_t buffer,
                 size_t offset)
{
    tensor->buffer = buffer, tensor->data = (char *)ggml_backend_buffer_get_base(buffer) + offset;
    for (struct ggml_tensor *at = ggml_get_first_tensor(graph->nodes); at;
         at = ggml_get_next_tensor(graph->nodes, at))
        if (at->view_src == tensor)
            at->buffer = buffer, at->data = (char *)tensor->data + at->view_offs;
}

/* The result begins before the source or within it, as ggml may have it once that has been read. */
static bool try_result_on(ggml_backend_dev_t device, size_t index, bool before)
{
    test_graph ours, oracle;
    ck_assert(open_graph(&ours, device, current->write, 0) &&
              open_graph(&oracle, cpu_device(), current->write, 0));
    struct ggml_tensor *source = ours.sources[index], *result = ours.results[0];
    size_t shift = ggml_backend_get_alignment(ours.backend);
    bool is_kept = false;
    for (size_t i = 0; i < ours.result_count; i++)
        is_kept |= ours.results[i]->view_src == source;
    bool is_possible = !is_kept && !is_read_from(ours.graph, result, source) &&
                       (before || ggml_nbytes(source) > shift);
    if (is_possible) {
        ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(
            ours.backend, shift + ggml_nbytes(source) + ggml_nbytes(result));
        move(&ours, source, buffer, before ? shift : 0);
        move(&ours, result, buffer, before ? 0 : shift);
        ours.variant = (int)(2 * index + before);
        assert_graphs_agree(&ours, &oracle, 1);
        ggml_backend_buffer_free(buffer);
    }
    close_graph(&ours), close_graph(&oracle);
    return is_possible;
}

static void assert_overlaps_do_no_harm(ggml_backend_dev_t device)
{
    test_graph plain;
    size_t tried = 0;
    ck_assert(open_graph(&plain, cpu_device(), current->write, 0));
    for (size_t i = 0; i < 2 * plain.source_count; i++)
        tried += try_result_on(device, i / 2, i % 2);
    ck_assert_uint_gt(tried, 0);
    close_graph(&plain);
}

START_TEST(a_fusion_gives_way)
{
    ggml_backend_dev_t device = load_as_gpu();
    current = motif_at(_i);
    assert_near_misses_run_right(device);
    assert_needed_nodes_are_kept(device);
    assert_overlaps_do_no_harm(device);
    ASSERT_NO_COMPLAINT();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fusions");
    add_shared_loop(rig_case(suite, "kernels"), a_fusion_saves_launches, motif_count());
    add_shared_loop(rig_case(suite, "guards"), a_fusion_gives_way, motif_count());
    return suite;
}
