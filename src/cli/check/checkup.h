/* Whether a device's kernels compute correctly. Those that do not are barred. */
#ifndef CLI_CHECKUP_H
#define CLI_CHECKUP_H

#include "cli/cli.h"
#include "kernels/kernel.h"

typedef enum cli_outcome {
    CLI_WRONG,
    CLI_UNBUILT,
    CLI_FAILED, /* to run */
    CLI_RIGHT,
    CLI_UNSUITED,
    CLI_OUTCOMES
} cli_outcome;

enum { CLI_MOST_FINDINGS = 40 };

typedef struct cli_finding {
    cli_outcome outcome; /* one of those before CLI_RIGHT */
    cli_text work, detail;
} cli_finding;

typedef struct cli_checkup {
    const cli_arguments *arguments;
    clinear_context *context;
    cli_primitives primitives;
    bool prints_findings; /* as they come */

    size_t done, steps; /* formats, and operations of a graph */
    cli_text work;      /* that is being checked */
    cli_text unbuilt;   /* the library's warning about a kernel for it */
    cln_title barred;   /* the last kernel that was wrong on a large case */

    size_t counts[CLI_OUTCOMES], formats;
    size_t unserved; /* products for which no kernel builds */
    double worst, worst_rounded, seconds;
    cli_finding findings[CLI_MOST_FINDINGS];
    size_t finding_count;
} cli_checkup;

/* Its context builds all programs afresh. Close that even if this fails. */
clinear_status cli_checkup_open(cli_checkup *state, const cli_arguments *arguments,
                                clinear_error *error);

/* The formats that --type names; without it, all formats and the graph. */
clinear_status cli_checkup_run(cli_checkup *state, clinear_error *error);

/* Why the device has not passed, or NULL. */
const char *cli_fault_of(const cli_checkup *state);

/* The first members of an object. */
void cli_print_checkup_json(const cli_checkup *state);

/* ---- For its parts --------------------------------------------------------------------------- */

void cli_begin_work(cli_checkup *state, const char *format, ...) CLI_PRINTF(2);

/* `detail` may be NULL where all is well. */
void cli_count(cli_checkup *state, cli_outcome outcome, const char *detail);

clinear_status cli_check_format(cli_checkup *state, const clinear_type_info *type,
                                clinear_error *error);

/* For CLN_PRODUCT, the fusions of products. */
clinear_status cli_check_operation(cli_checkup *state, cln_operation does, clinear_error *error);

#endif
