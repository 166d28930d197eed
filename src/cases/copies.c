/* Operations that move values. */
#include "cases/graph_cases.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 5 };

/* It picks the rows that it reads, and in the second turn those that it writes. */
clinear_status cln_make_copy(cln_case *own, clinear_error *error)
{
    enum { LENGTH = 2 * CLN_MAX_BLOCK_VALUES };
    cln_job *job = &own->work.job;
    bool scatters = own->work.turn;
    clinear_type type = job->of.second->info.type == CLINEAR_F32 && scatters
                            ? CLINEAR_F16
                            : job->of.second->info.type;
    cln_array *from = CLN_INPUT(own, job->format->info.type, LENGTH, ROWS),
              *rows = CLN_INPUT(own, CLN_INDICES, ROWS), *to = CLN_OUTPUT(own, type, LENGTH, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    cln_shuffle(own, rows, 0, ROWS, 1);
    job->m = from->count / cln_copied_together(job->format, job->of.second);
    own->is.copy =
        (cln_copy){.count = (unsigned)job->m, from->is, to->is, {rows->is, ROWS}, scatters};
    for (uint64_t row = 0; row < ROWS; row++) {
        uint64_t picked = (uint64_t)rows->values[row];
        memcpy(cln_row(to, scatters ? picked : row, 0), cln_row(from, scatters ? row : picked, 0),
               LENGTH * sizeof(float));
    }
    cln_allow(to, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* Side by side, with a column of zeros between them; then wrapped around, without the diagonal; and
 * then mirrored. */
clinear_status cln_make_join(cln_case *own, clinear_error *error)
{
    enum { LEFT = 37, RIGHT = 30, BEFORE = 4 };
    unsigned edge = own->work.turn;
    clinear_type type = edge == CLN_WRAPS ? CLINEAR_F16 : CLINEAR_F32;
    cln_array *a = CLN_INPUT(own, type, LEFT, ROWS), *b = CLN_INPUT(own, type, RIGHT, ROWS),
              *out = CLN_OUTPUT(own, type, BEFORE + LEFT + 1 + RIGHT, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count;
    own->is.join = (cln_join){.count = (unsigned)out->count,
                              a->is,
                              b->is,
                              out->is,
                              {edge == CLN_WRAPS ? (unsigned)(BEFORE - LEFT) : BEFORE},
                              {BEFORE + LEFT + 1},
                              a->is.stride[0],
                              edge,
                              .drops = edge == CLN_WRAPS ? CLN_DIAGONAL : 0};
    for (int row = 0; row < ROWS; row++) {
        const float *of_a = cln_row(a, (uint64_t)row, 0), *of_b = cln_row(b, (uint64_t)row, 0);
        float *to = cln_row(out, (uint64_t)row, 0) + BEFORE;
        for (int at = -BEFORE; at <= LEFT + RIGHT; at++)
            to[at] = edge == CLN_WRAPS      ? (at + BEFORE == row ? 0 : of_a[(at + LEFT) % LEFT])
                     : edge == CLN_MIRRORS  ? of_a[at < LEFT ? abs(at) : 2 * (LEFT - 1) - at]
                     : at < 0 || at == LEFT ? 0
                     : at < LEFT            ? of_a[at]
                                            : of_b[at - LEFT - 1];
    }
    return CLINEAR_OK;
}
