/* A model that is cut short while it is open gives errors, and no signal. Needs a device. */
#include "files/scratch.h"
#include "files/writers.h"
#include "support/device.h"

#include <clinear_gguf.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { K = 512, N = 64 };

static clinear_gguf *model;
static const clinear_tensor *tensor;

static void open_model(void)
{
    FILE *file = create_file("m.gguf");
    put_gguf(file, &(gguf_spec){&(tensor_spec){"w", CLINEAR_F32, 2, {K, N}}, 1, .tokens = 9});
    fclose(file);
    ASSERT_OK(clinear_gguf_open("m.gguf", &model, &error));
    ASSERT_OK(clinear_gguf_find(model, "w", &tensor, &error));
}

#define ASSERT_CUT(call) ASSERT_FAILS(call, CLINEAR_FILE_ERROR, "cut short")

/* To nothing, by half, and within the last page. */
static void cut(int how)
{
    struct stat file;
    ck_assert_int_eq(stat("m.gguf", &file), 0);
    ck_assert_int_eq(truncate("m.gguf", (off_t[]){0, file.st_size / 2, file.st_size - 8}[how]), 0);
}

START_TEST(each_call_that_reads_the_file_fails)
{
    static float x[K], y[K * N];
    clinear_weights *borrowed, *copied, *late;
    open_model();
    open_context();
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, tensor->data, N, K, CLINEAR_BORROW,
                                   &borrowed, &error));
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, tensor->data, N, K, 0, &copied, &error));
    ASSERT_OK(clinear_apply(borrowed, x, 1, y, NULL, &error));
    cut(_i);

    if (clinear_context_device(context)->unified_memory)
        ASSERT_CUT(clinear_apply(borrowed, x, 1, y, NULL, &error));
    ASSERT_OK(clinear_apply(copied, x, 1, y, NULL, &error));
    ASSERT_CUT(clinear_weights_load(context, CLINEAR_F32, tensor->data, N, K, 0, &late, &error));
    ASSERT_CUT(clinear_decode(CLINEAR_F32, tensor->data, (uint64_t)K * N, y, &error));
    ASSERT_CUT(clinear_reference(CLINEAR_F32, tensor->data, N, K, x, 1, y, &error));
    ASSERT_CUT(clinear_gguf_find(model, "w", &tensor, &error));
    clinear_weights_free(borrowed), clinear_weights_free(copied);
    close_context();
    clinear_gguf_close(model);

    open_model();
    ASSERT_OK(clinear_decode(CLINEAR_F32, tensor->data, (uint64_t)K * N, y, &error));
    clinear_gguf_close(model);
}
END_TEST

static void leave(int number)
{
    _exit(number);
}

START_TEST(the_program_still_gets_its_own_faults)
{
    signal(SIGBUS, leave);
    open_model();
    write_text("own", "text");
    const volatile char *own = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("own", O_RDONLY), 0);
    ck_assert_int_eq(truncate("own", 0), 0);
    ck_abort_msg("the byte reads as %d", *own);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("truncation");
    TCase *tests = slow_case(suite, "truncation");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_loop_test(tests, each_call_that_reads_the_file_fails, 0, 3);
    tcase_add_exit_test(tests, the_program_still_gets_its_own_faults, SIGBUS);
    return suite;
}
