/* A context's programs. Each is built once, and lends out kernel objects. Thread-safe. */
#ifndef CLN_PROGRAMS_H
#define CLN_PROGRAMS_H

#include "device/device.h"

#include <pthread.h>

/* Together these are within CLN_ARGUMENT_BYTES. */
enum { CLN_MAX_BUFFERS = 16, CLN_MAX_VALUES_SIZE = 896 };

typedef struct cln_source {
    const char *title; /* for the log */
    const char *const *parts;
    cl_uint part_count;
    cl_uint telling_parts; /* so many, from the first on, tell programs apart */
    const char *entry;
    size_t group_size;
    size_t layers; /* of so many lanes each, along the second side; 0 is 1. The text states it */
    /* The kernel takes so many buffers, and then a struct. If all are zero it does nothing. */
    cl_uint buffer_count;
    size_t values_size;
    cl_uint image_at; /* 0, or which of the buffers it takes as an image */
    bool may_fail;    /* to build, without a warning */
} cln_source;

static inline size_t cln_source_layers(const cln_source *source)
{
    return source->layers ? source->layers : 1;
}

typedef struct cln_program cln_program;

typedef struct cln_programs {
    const cln_device *device;
    const char *options;   /* for the compiler */
    char *folder;          /* of binaries, owned; NULL for none */
    char *notes_folder;    /* for cln_attempt, likewise */
    char *verdicts_folder; /* likewise */
    char *builder;         /* its path, likewise */
    bool vets;
    _Atomic size_t proven;      /* programs that it has found right */
    bool read_only;             /* once saving has failed */
    pthread_mutex_t build_lock; /* held for seconds, so never needed for a program that is ready */
    pthread_mutex_t lock;       /* of the lists */
    cln_program *built;
} cln_programs;

/* A kernel object for one user alone, since setting its arguments is not thread-safe. */
typedef struct cln_loan {
    cl_kernel kernel;
    cln_program *program;
    struct cln_loan *next_idle, *older;
} cln_loan;

void cln_programs_init(cln_programs *programs, const cln_device *device);
void cln_programs_free(cln_programs *programs);

/* A program that does not build or launch is CLINEAR_BUILD_FAILED, now and on every later request.
 */
clinear_status cln_programs_borrow(cln_programs *programs, const cln_source *source,
                                   cln_loan **loan, clinear_error *error);
void cln_programs_return(cln_programs *programs, cln_loan *loan);

/* A list of programs that are to be built side by side: see builders.h. It begins as NULL. */
typedef struct cln_wish cln_wish;

/* Whether the program is now on the list. It is not if it can be had without a compiler, or if no
 * builder would help. */
bool cln_programs_put_off(cln_programs *programs, const cln_source *source, cln_wish **wishes);

/* Runs a program on a small case. CLINEAR_UNSUPPORTED if none suits the device. */
typedef clinear_status cln_proof(const void *data, bool *is_right, clinear_error *error);

typedef enum cln_verdict { CLN_UNTRIED, CLN_UNPROVABLE, CLN_RIGHT, CLN_WRONG } cln_verdict;

/* Builds the program, and gives it its proof unless it has a verdict. It stays untried if it does
 * not build, or is put off; `wishes` may be NULL. */
clinear_status cln_programs_vet(cln_programs *programs, const cln_source *source, cln_wish **wishes,
                                cln_proof *proof, const void *data, cln_verdict *verdict,
                                clinear_error *error);

/* So that a new bar counts. */
void cln_programs_forget_verdicts(cln_programs *programs);

#endif
