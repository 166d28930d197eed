#include "device/programs.h"

#include "device/attempts.h"
#include "device/build.h"
#include "device/builders.h"
#include "device/driver.h"
#include "device/verdicts.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct cln_program {
    cln_program *next;
    cl_program cl;
    clinear_error failure; /* CLINEAR_OK if it was built */
    _Atomic cln_verdict verdict;
    cln_loan *idle, *newest;
    size_t group_size, values_size;
    cl_uint buffer_count, telling_parts;
    char identity[]; /* the entry and the telling parts, each with its NUL */
};

void cln_programs_init(cln_programs *programs, const cln_device *device)
{
    /* Some drivers print a compiler's warnings, and the library must not print. */
    *programs = (cln_programs){.device = device,
                               .options = "-w",
                               .build_lock = PTHREAD_MUTEX_INITIALIZER,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
}

void cln_programs_free(cln_programs *programs)
{
    for (cln_program *program; (program = programs->built);) {
        /* PoCL searches for each kernel from the newest on, so any other order is quadratic. */
        for (cln_loan *loan; (loan = program->newest);) {
            program->newest = loan->older;
            clReleaseKernel(loan->kernel);
            free(loan);
        }
        if (program->failure.status == CLINEAR_OK)
            clReleaseProgram(program->cl);
        programs->built = program->next;
        free(program);
    }
    free(programs->builder);
    free(programs->folder);
    free(programs->notes_folder);
    free(programs->verdicts_folder);
    pthread_mutex_destroy(&programs->build_lock);
    pthread_mutex_destroy(&programs->lock);
}

static const char *identity_part(const cln_source *source, cl_uint index)
{
    return index ? source->parts[index - 1] : source->entry;
}

static bool is_from(const cln_program *program, const cln_source *source)
{
    if (program->group_size != source->group_size || program->values_size != source->values_size ||
        program->buffer_count != source->buffer_count ||
        program->telling_parts != source->telling_parts)
        return false;
    const char *known = program->identity;
    for (cl_uint i = 0; i <= source->telling_parts; i++, known += strlen(known) + 1)
        if (strcmp(known, identity_part(source, i)) != 0)
            return false;
    return true;
}

static cln_program *new_program(const cln_source *source)
{
    size_t identity_size = 0;
    for (cl_uint i = 0; i <= source->telling_parts; i++)
        identity_size += strlen(identity_part(source, i)) + 1;
    cln_program *program = calloc(1, sizeof *program + identity_size);
    if (!program)
        return NULL;
    program->group_size = source->group_size;
    program->values_size = source->values_size;
    program->buffer_count = source->buffer_count;
    program->telling_parts = source->telling_parts;
    char *end = program->identity;
    for (cl_uint i = 0; i <= source->telling_parts; i++)
        end = stpcpy(end, identity_part(source, i)) + 1;
    return program;
}

static cln_program *find_program(cln_programs *programs, const cln_source *source)
{
    pthread_mutex_lock(&programs->lock);
    cln_program *program = programs->built;
    while (program && !is_from(program, source))
        program = program->next;
    pthread_mutex_unlock(&programs->lock);
    return program;
}

/* A failed build is remembered, but any other failure is not. */
static clinear_status build_program(cln_programs *programs, const cln_source *source,
                                    cln_program **program, clinear_error *error)
{
    if (!(*program = new_program(source)))
        return CLN_NO_MEMORY(error);
    clinear_error failure;
    clinear_status status = cln_build(programs, source, &(*program)->cl, &failure);
    if (status == CLINEAR_BUILD_FAILED || status == CLINEAR_DRIVER_ERROR)
        cln_log(&programs->device->logger,
                source->may_fail ? CLINEAR_LOG_INFO : CLINEAR_LOG_WARNING, "passing over %s: %s",
                source->title, failure.message);
    if (status == CLINEAR_BUILD_FAILED) {
        (*program)->failure = failure;
    } else if (status != CLINEAR_OK) {
        free(*program);
        return CLN_FAIL(error, status, "%s", failure.message);
    }
    pthread_mutex_lock(&programs->lock);
    (*program)->next = programs->built;
    programs->built = *program;
    pthread_mutex_unlock(&programs->lock);
    return CLINEAR_OK;
}

static clinear_status get_program(cln_programs *programs, const cln_source *source,
                                  cln_program **program, clinear_error *error)
{
    if ((*program = find_program(programs, source)))
        return CLINEAR_OK;
    pthread_mutex_lock(&programs->build_lock);
    *program = find_program(programs, source); /* another thread may have been building it */
    clinear_status status = *program ? CLINEAR_OK : build_program(programs, source, program, error);
    pthread_mutex_unlock(&programs->build_lock);
    return status;
}

/* One that has ended a process is built alone, so that a second death blames no other. */
bool cln_programs_put_off(cln_programs *programs, const cln_source *source, cln_wish **wishes)
{
    if (find_program(programs, source))
        return false;
    pthread_mutex_lock(&programs->build_lock);
    bool is_put_off = cln_programs_at_once(programs) > 1 && cln_wish_for(programs, source, wishes);
    pthread_mutex_unlock(&programs->build_lock);
    return is_put_off;
}

/* ---- Vetting --------------------------------------------------------------------------------- */

/* A kernel that has twice ended the process here counts as wrong. */
static clinear_status prove(cln_programs *programs, const cln_source *source, cln_proof *proof,
                            const void *data, cln_verdict *verdict, clinear_error *error)
{
    cln_attempt attempt;
    bool is_right = false;
    clinear_status status = CLINEAR_OK;
    if (cln_attempt_begin(&attempt, programs->notes_folder, ~cln_program_key(programs, source), 0))
        status = proof(data, &is_right, error);
    cln_attempt_end(&attempt);
    if (status == CLINEAR_UNSUPPORTED)
        return *verdict = CLN_UNPROVABLE, CLINEAR_OK;
    CLN_TRY(status);
    cln_give_verdict(programs, source, is_right);
    programs->proven += is_right;
    *verdict = is_right ? CLN_RIGHT : CLN_WRONG;
    return CLINEAR_OK;
}

clinear_status cln_programs_vet(cln_programs *programs, const cln_source *source, cln_wish **wishes,
                                cln_proof *proof, const void *data, cln_verdict *verdict,
                                clinear_error *error)
{
    cln_program *program = find_program(programs, source);
    *verdict = program ? program->verdict : CLN_UNTRIED;
    if (*verdict != CLN_UNTRIED || !programs->vets ||
        (wishes && cln_programs_put_off(programs, source, wishes)))
        return CLINEAR_OK;
    CLN_TRY(get_program(programs, source, &program, error));
    if (program->failure.status == CLINEAR_OK &&
        (*verdict = cln_verdict_on(programs, source)) == CLN_UNTRIED)
        CLN_TRY(prove(programs, source, proof, data, verdict, error));
    program->verdict = *verdict;
    return CLINEAR_OK;
}

void cln_programs_forget_verdicts(cln_programs *programs)
{
    pthread_mutex_lock(&programs->lock);
    for (cln_program *program = programs->built; program; program = program->next)
        program->verdict = CLN_UNTRIED;
    pthread_mutex_unlock(&programs->lock);
}

/* ---- Loans ----------------------------------------------------------------------------------- */

static clinear_status lend(cln_program *program, const char *entry, cln_loan **loan,
                           clinear_error *error)
{
    if (program->idle) {
        *loan = program->idle;
        program->idle = program->idle->next_idle;
        return CLINEAR_OK;
    }

    cl_int code;
    cl_kernel kernel = clCreateKernel(program->cl, entry, &code);
    CLN_TRY(cln_driver(code, "create a kernel", error));
    if (!(*loan = malloc(sizeof **loan))) {
        clReleaseKernel(kernel);
        return CLN_NO_MEMORY(error);
    }
    **loan = (cln_loan){.kernel = kernel, .program = program, .older = program->newest};
    program->newest = *loan;
    return CLINEAR_OK;
}

clinear_status cln_programs_borrow(cln_programs *programs, const cln_source *source,
                                   cln_loan **loan, clinear_error *error)
{
    cln_program *program;
    CLN_TRY(get_program(programs, source, &program, error));
    if (program->failure.status != CLINEAR_OK)
        return CLN_FAIL(error, CLINEAR_BUILD_FAILED, "%s", program->failure.message);
    pthread_mutex_lock(&programs->lock);
    clinear_status status = lend(program, source->entry, loan, error);
    pthread_mutex_unlock(&programs->lock);
    return status;
}

void cln_programs_return(cln_programs *programs, cln_loan *loan)
{
    pthread_mutex_lock(&programs->lock);
    loan->next_idle = loan->program->idle;
    loan->program->idle = loan;
    pthread_mutex_unlock(&programs->lock);
}
