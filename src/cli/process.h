/* Other processes. Windows has its own, in src/windows. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include "cli/failure.h"

#include <stdbool.h>

/* `words` end in NULL, and the first is looked for on the PATH. It returns only if it fails. */
clinear_status cli_become(char *const *words, clinear_error *error);

/* Starts one whose stdout and stderr are both `output`. CLINEAR_FILE_ERROR if there is none such.
 */
clinear_status cli_start(char *const *words, intptr_t *child, FILE **output, clinear_error *error);

/* NULL if it has succeeded. Otherwise how it died, or an empty text if it only says that it failed.
 */
const char *cli_wait_for(intptr_t child);

/* ---- Work that may hang, or take the driver down --------------------------------------------- */

/* Zeros that the work can write, for the caller to read afterwards. NULL without memory. */
void *cli_share(size_t size);
void cli_unshare(void *memory, size_t size);

typedef enum cli_ending {
    CLI_STOPPED,
    CLI_TIMED_OUT /* by alarm() */,
    CLI_KILLED,
    CLI_UNSTARTED
} cli_ending;

/* Ctrl-C calls `on_interrupt`, and a second one kills the work. */
cli_ending cli_run_apart(void (*work)(void), void (*on_interrupt)(void));

/* For the work to ask. */
bool cli_is_orphan(void);

#endif
