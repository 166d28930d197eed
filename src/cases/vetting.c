#include "cases/vetting.h"

#include "cases/graph_cases.h"
#include "kernels/choice.h"

typedef struct {
    const cln_venue *venue;
    const cln_kernel *kernel;
    const cln_job *job;
} candidate;

static clinear_status run_case(cln_case *own, const cln_kernel *kernel, bool *is_right,
                               clinear_error *error)
{
    CLN_TRY(cln_graph_case_make(own, error));
    CLN_TRY(cln_graph_case_launch(own, kernel, error));
    return cln_case_check(own, false, is_right, error);
}

static clinear_status prove(const void *data, bool *is_right, clinear_error *error)
{
    const candidate *of = data;
    clinear_status status = CLINEAR_OK;
    *is_right = true;
    for (unsigned turn = 0; turn < cln_turns_of(of->job->does) && status == CLINEAR_OK && *is_right;
         turn++) {
        cln_case own;
        cln_case_begin(&own, *of->venue, &(cln_work){*of->job, .turn = turn});
        status = run_case(&own, of->kernel, is_right, error);
        cln_case_close(&own);
    }
    return status;
}

clinear_status cln_vet_for_graph(const cln_venue *venue, const cln_kernel *kernel,
                                 const cln_job *job, cln_wish **wishes, cln_verdict *verdict,
                                 clinear_error *error)
{
    cln_text text;
    cln_write_graph_program(kernel, job, &text);
    return cln_programs_vet(venue->programs, &text.source, wishes, prove,
                            &(candidate){venue, kernel, job}, verdict, error);
}

/* Every operation has a kernel that needs one lane, and next to no local memory. */
clinear_status cln_choose_sound(const cln_venue *venue, const cln_job *job, cln_wish **wishes,
                                cln_kernel *kernel, clinear_error *error)
{
    char tuned[CLN_KERNEL_NAME_SIZE];
    cln_choice choice = {job, venue->profile,
                         .tuned =
                             cln_preferences_find(venue->preferences, job, venue->profile, tuned)};
    for (cln_kernel next; cln_choice_next(&choice, &next);) {
        cln_verdict verdict;
        *kernel = next;
        CLN_TRY(cln_vet_for_graph(venue, kernel, job, wishes, &verdict, error));
        if (verdict != CLN_WRONG)
            return CLINEAR_OK;
    }
    return CLN_UNSUPPORTED(error, "each of its kernels gives wrong results on this driver");
}
