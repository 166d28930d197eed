#include "cli/process.h"

#include "base/error.h"
#include "cli/print.h"
#include "windows/wide.h"

enum { LONGEST_COMMAND = 1 << 15 };

/* As the C library splits it: backslashes count double only before a quote. */
static bool join(char *const *words, char line[LONGEST_COMMAND])
{
    char *end = line;
    for (; *words; words++) {
        if (2 * strlen(*words) + sizeof "\"\" " > (size_t)(line + LONGEST_COMMAND - end))
            return false;
        bool is_quoted = !**words || strpbrk(*words, " \t\"");
        end = stpcpy(end, is_quoted ? "\"" : "");
        for (const char *at = *words; *at; at++) {
            char after = at[strspn(at, "\\")];
            if (is_quoted && (after == '"' || after == '\0'))
                *end++ = '\\';
            *end++ = *at;
        }
        end = stpcpy(stpcpy(end, is_quoted ? "\"" : ""), words[1] ? " " : "");
    }
    return true;
}

static clinear_status start(char *const *words, HANDLE output, HANDLE errors, intptr_t *child,
                            clinear_error *error)
{
    static char line[LONGEST_COMMAND];
    static wchar_t wide[LONGEST_COMMAND];
    if (!join(words, line))
        return CLI_FAIL(error, "the command line is too long");
    MultiByteToWideChar(CP_UTF8, 0, line, -1, wide, LONGEST_COMMAND);
    STARTUPINFOW setting = {.cb = sizeof setting,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = output,
                            .hStdError = errors};
    PROCESS_INFORMATION started;
    if (cln_outcome(
            CreateProcessW(NULL, wide, NULL, NULL, TRUE, 0, NULL, NULL, &setting, &started)))
        return CLN_FAIL(error, CLINEAR_FILE_ERROR, "cannot run %s: %s", *words, strerror(errno));
    CloseHandle(started.hThread);
    *child = (intptr_t)started.hProcess;
    return CLINEAR_OK;
}

static DWORD exit_code_of(intptr_t child)
{
    DWORD code = EXIT_FAILURE;
    WaitForSingleObject((HANDLE)child, INFINITE);
    GetExitCodeProcess((HANDLE)child, &code);
    CloseHandle((HANDLE)child);
    return code;
}

/* No process can become another, so this one waits, and leaves Ctrl-C to the other. */
clinear_status cli_become(char *const *words, clinear_error *error)
{
    intptr_t child;
    fflush(NULL);
    CLI_TRY(start(words, GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE), &child,
                  error));
    SetConsoleCtrlHandler(NULL, TRUE);
    exit((int)exit_code_of(child));
}

clinear_status cli_start(char *const *words, intptr_t *child, FILE **output, clinear_error *error)
{
    HANDLE from, to;
    if (!CreatePipe(&from, &to, NULL, 0) ||
        !(*output = fdopen(_open_osfhandle((intptr_t)from, O_RDONLY), "r")))
        return CLI_NO_MEMORY(error);
    SetHandleInformation(to, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    clinear_status status = start(words, to, to, child, error);
    CloseHandle(to);
    if (status != CLINEAR_OK)
        fclose(*output);
    return status;
}

const char *cli_wait_for(intptr_t child)
{
    DWORD code = exit_code_of(child);
    return code & ERROR_SEVERITY_WARNING ? "it has crashed" : code ? "" : NULL;
}

/* ---- Work that may hang, or take the driver down --------------------------------------------- */

/* There is no fork, so it runs here. Windows resets a GPU that hangs, which the work sees as a lost
 * device. If it dies all the same, its note on disk tells the next run. */

void *cli_share(size_t size)
{
    return calloc(size, 1);
}

void cli_unshare(void *memory, size_t size)
{
    (void)size;
    free(memory);
}

static void (*tell_of_interrupt)(void);

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    tell_of_interrupt();
}

static void give_up(int signal_number)
{
    (void)signal_number;
    cli_report("a kernel has hung, and is passed over from now on: run this again");
    TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

cli_ending cli_run_apart(void (*work)(void), void (*on_interrupt)(void))
{
    tell_of_interrupt = on_interrupt;
    signal(SIGINT, note_interrupt), signal(SIGALRM, give_up);
    work();
    signal(SIGINT, SIG_DFL);
    return CLI_STOPPED;
}

bool cli_is_orphan(void)
{
    return false;
}
