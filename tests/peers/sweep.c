/* sweep [--build]
 *
 * Times many products quickly, for fit.py. Each line of the input is
 *
 *     TYPE fast|rounded M N K KERNEL|default|ggml
 *
 * and is printed again with its microseconds, its error (0 if unchecked) and the kernel that ran. A
 * kernel that does not suit its product is left out. Lines of one type and shape should follow each
 * other. With --build nothing runs, so that many processes can fill the cache of programs at once.
 */
#include "base/error.h"
#include "base/sizes.h"
#include "base/store.h"
#include "cli/print.h"
#include "peers/peer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIES = 64, POOL_ROW = 4096, ALIGNMENT = 256 };
static const uint64_t pool_values = 800 << 20, rotation_bytes = 256 << 20;
static const double round_seconds = 0.001;

/* Every matrix is some part of one pool of random blocks, so that a new shape costs no upload. */
typedef struct {
    bool only_builds;
    clinear_context *context;
    cli_matrices pool, shape;
    cli_matrix copies[MOST_COPIES];
    cli_trial trial;
    uint64_t checked[4099];
} sweep;

static clinear_status take_type(sweep *at, const clinear_type_info *type, clinear_error *error)
{
    cli_trial_close(&at->trial);
    cli_matrices_free(&at->pool);
    at->shape.n = 0;
    return cli_matrices_make(at->context, type, pool_values / POOL_ROW, POOL_ROW, CLI_ONE_COPY,
                             &at->pool, error);
}

static clinear_status take_shape(sweep *at, uint64_t n, uint64_t k, clinear_error *error)
{
    cli_trial_close(&at->trial);
    at->shape = (cli_matrices){at->pool.type, n, k, at->copies, 0, at->pool.random};
    clinear_chunk all = *at->pool.at->operand.chunks;
    uint64_t bytes = n * cli_row_bytes(&at->shape);
    uint64_t apart = cln_round_up(bytes, (uint64_t)ALIGNMENT * at->pool.type->block_bytes);
    for (uint64_t offset = 0;
         offset + bytes <= all.length && offset < rotation_bytes && at->shape.count < MOST_COPIES;
         offset += apart)
        at->copies[at->shape.count++] = (cli_matrix){
            .data = at->pool.random + offset,
            .operand = {.buffer = all.buffer, .offset = offset, .type = at->pool.type->type}};
    if (at->only_builds)
        at->shape.count = cln_min(at->shape.count, 1);
    return at->shape.count ? CLINEAR_OK : CLI_FAIL(error, "a matrix is larger than the pool");
}

/* Checking takes longer than timing, so each kernel is checked once for a type. */
static bool is_unchecked(sweep *at, const char *kernel)
{
    uint64_t key = cln_hash(at->pool.type->type, kernel, strlen(kernel));
    uint64_t *known = &at->checked[key % CLN_COUNT(at->checked)];
    bool unchecked = *known != key;
    *known = key;
    return unchecked;
}

static clinear_status measure(sweep *at, const cli_timed *timed, const peer *other, double *us,
                              double *wrongness, clinear_error *error)
{
    cli_trial *trial = &at->trial;
    bool checks = is_unchecked(at, other ? other->name : cli_trial_kernel(trial));
    if (checks && !other)
        CLI_TRY(cli_trial_check(trial, 0, wrongness, error));
    for (uint64_t turn = 0; other && turn < 3; turn++) /* it captures its graph */
        CLI_TRY(other->start(trial, turn, error));
    CLI_TRY(cli_time_in_rounds(timed, round_seconds, us, error));
    if (other)
        *us /= products_in_a_start(other, trial);
    if (checks && other) {
        CLI_TRY(other->read(trial, error));
        CLI_TRY(cli_trial_judge(trial, 0, wrongness, error));
    }
    return CLINEAR_OK;
}

static clinear_status run_kernel(sweep *at, const char *line, const char *kernel,
                                 clinear_numerics numerics, clinear_error *error)
{
    const peer *other = strcmp(kernel, ggml_peer.name) == 0 ? &ggml_peer : NULL;
    cli_timed timed = {cli_trial_start, cli_trial_wait, &at->trial};
    if (other) {
        if (at->only_builds || !other->open(&at->trial))
            return at->only_builds ? CLINEAR_OK : CLI_FAIL(error, "ggml is not there");
        timed = (cli_timed){other->start, other->wait, &at->trial};
    } else {
        clinear_status status = cli_trial_plan(
            &at->trial, strcmp(kernel, "default") == 0 ? NULL : kernel, numerics, error);
        if (status != CLINEAR_OK || at->only_builds)
            return status == CLINEAR_UNSUPPORTED ? CLINEAR_OK : status;
    }
    double us, wrongness = 0;
    CLI_TRY(measure(at, &timed, other, &us, &wrongness, error));
    printf("%s %.2f %.0e %s\n", line, us, wrongness, other ? kernel : cli_trial_kernel(&at->trial));
    if (other)
        other->close();
    return CLINEAR_OK;
}

static clinear_status run_line(sweep *at, const char *line, clinear_error *error)
{
    char name[16], numerics[16], sides[3][12], kernel[128];
    const clinear_type_info *type;
    if (sscanf(line, "%15s %15s %11[0-9] %11[0-9] %11[0-9] %127s", name, numerics, sides[0],
               sides[1], sides[2], kernel) != 6 ||
        !(type = clinear_type_find(name)) || !type->supported)
        return CLI_FAIL(error, "a line is TYPE fast|rounded M N K KERNEL");
    uint64_t m = strtoull(sides[0], NULL, 10), n = strtoull(sides[1], NULL, 10),
             k = strtoull(sides[2], NULL, 10);
    if (m == 0 || n == 0 || k == 0 || k % type->block_values)
        return CLI_FAIL(error, "its shape is empty, or no whole number of blocks");
    if (type != at->pool.type)
        CLI_TRY(take_type(at, type, error));
    if (n != at->shape.n || k != at->shape.k)
        CLI_TRY(take_shape(at, n, k, error));
    if (m != at->trial.m) {
        cli_trial_close(&at->trial);
        CLI_TRY(cli_trial_open(&at->trial, at->context, &at->shape, m, error));
    }
    return run_kernel(at, line, kernel, strcmp(numerics, "fast") ? CLINEAR_ROUNDED : CLINEAR_FAST,
                      error);
}

int main(int argc, char **argv)
{
    static sweep at;
    at.only_builds = argc > 1 && strcmp(argv[1], "--build") == 0;
    clinear_error error;
    if (clinear_open(
            &(clinear_options){.size = sizeof(clinear_options), .flags = CLINEAR_NO_TUNING},
            &at.context, &error))
        return cli_report("%s", error.message), EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (char line[256]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        line[strcspn(line, "\n")] = '\0';
        if (run_line(&at, line, &error) != CLINEAR_OK)
            cli_report("%s: %s", line, error.message), status = EXIT_FAILURE;
    }
    cli_trial_close(&at.trial);
    cli_matrices_free(&at.pool);
    clinear_close(at.context);
    return status;
}
