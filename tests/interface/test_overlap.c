/* Random layouts in one buffer, against a map of the bytes that each operand really uses. */
#include "op/context.h"
#include "op/problem.h"
#include "support/array.h"

enum { FLOATS = 4096, LAYOUTS = 20000, MAX_CHUNKS = 3 };

typedef struct {
    clinear_operand operand;
    clinear_chunk chunks[MAX_CHUNKS];
    uint8_t uses[FLOATS];
} drawn;

/* Chunks mostly lie where the uncut matrix would, as when a caller cuts a view of a wider one. */
static void draw(random_state *random, cl_mem buffer, size_t batch, size_t rows, size_t columns,
                 size_t pitch, drawn *made)
{
    size_t row_stride = random_below(random, 4) ? pitch : columns + random_below(random, 9);
    size_t batch_stride = random_below(random, 2) ? 4 * pitch + 1 : 1 + random_below(random, 40);
    size_t total = (batch - 1) * batch_stride + (rows - 1) * row_stride + columns;
    size_t count = 1 + random_below(random, MAX_CHUNKS), offset = random_below(random, 2 * pitch);
    size_t address[FLOATS] = {0}, done = 0;
    *made = (drawn){.operand = {.chunks = made->chunks,
                                .chunk_count = count,
                                .row_stride = 4 * row_stride,
                                .batch_stride = 4 * batch_stride}};
    for (size_t i = 0; i < count; i++) {
        size_t length = i + 1 < count ? random_below(random, total - done + 1) : total - done;
        size_t start = random_below(random, 4) ? offset + done : random_below(random, 60);
        made->chunks[i] = (clinear_chunk){buffer, 4 * start, 4 * length};
        for (size_t at = 0; at < length; at++)
            address[done++] = start + at;
    }
    for (size_t at = 0; at < batch * rows * columns; at++)
        made->uses[address[at / columns / rows * batch_stride + at / columns % rows * row_stride +
                           at % columns]]++;
}

static bool overlap(const drawn *x, const drawn *y)
{
    for (size_t i = 0; i < FLOATS; i++)
        if (y->uses[i] > 1 || (y->uses[i] && x->uses[i]))
            return true;
    return false;
}

START_TEST(what_is_refused_is_just_what_overlaps)
{
    static drawn x, y;
    random_state random = {9};
    cl_mem shared = new_buffer(NULL, FLOATS * sizeof(float)), w = new_buffer(NULL, FLOATS);
    size_t refused = 0;
    for (size_t i = 0; i < LAYOUTS; i++) {
        size_t batch = 1 + random_below(&random, 3), m = 1 + random_below(&random, 4),
               n = 1 + random_below(&random, 3), k = 1 + random_below(&random, 3);
        size_t pitch = n + k + random_below(&random, 9);
        draw(&random, shared, batch, m, k, pitch, &x);
        draw(&random, shared, batch, m, n, pitch, &y);
        const clinear_plan_desc desc = {.size = sizeof desc,
                                        .m = m,
                                        .n = n,
                                        .k = k,
                                        .batch = batch,
                                        .x = x.operand,
                                        .w.buffer = w,
                                        .y = y.operand};
        cln_problem problem;
        clinear_error error = {0};
        cln_problem_read(&context->device, &desc, NULL, CLN_USUAL_NAMES, &problem, &error);
        cln_problem_free(&problem);
        if (overlap(&x, &y) ? !strstr(error.message, "overlap") : error.status != CLINEAR_OK)
            ck_abort_msg("layout %zu: \"%s\"", i, error.message);
        refused += error.status != CLINEAR_OK;
    }
    ck_assert(refused > LAYOUTS / 4 && refused < LAYOUTS * 3 / 4);
    clReleaseMemObject(shared);
    clReleaseMemObject(w);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overlap");
    tcase_add_test(device_case(suite, "overlap"), what_is_refused_is_just_what_overlaps);
    return suite;
}
