/* Operations that move values. */
#include "cases/graph_cases.h"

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

/* Side by side, with a column of zeros between them. */
clinear_status cln_make_join(cln_case *own, clinear_error *error)
{
    enum { LEFT = 37, RIGHT = 30 };
    cln_array *a = CLN_INPUT(own, CLINEAR_F32, LEFT, ROWS),
              *b = CLN_INPUT(own, CLINEAR_F16, RIGHT, ROWS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, LEFT + 1 + RIGHT, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count;
    own->is.join =
        (cln_join){.count = (unsigned)out->count, a->is, b->is, out->is, .b_corner = {LEFT + 1}};
    for (uint64_t row = 0; row < ROWS; row++) {
        memcpy(cln_row(out, row, 0), cln_row(a, row, 0), LEFT * sizeof(float));
        memcpy(cln_row(out, row, 0) + LEFT + 1, cln_row(b, row, 0), RIGHT * sizeof(float));
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}
