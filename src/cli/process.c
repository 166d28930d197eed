#include "cli/process.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static clinear_status cannot_run(const char *name, int cause, clinear_error *error)
{
    return CLN_FAIL(error, CLINEAR_FILE_ERROR, "cannot run %s: %s", name, strerror(cause));
}

clinear_status cli_become(char *const *words, clinear_error *error)
{
    execvp(*words, words);
    return cannot_run(*words, errno, error);
}

clinear_status cli_start(char *const *words, intptr_t *child, FILE **output, clinear_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || !(*output = fdopen(ends[0], "r")))
        return cannot_run(*words, errno, error);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t started = 0;
    int cause = posix_spawnp(&started, *words, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    *child = started;
    if (cause == 0)
        return CLINEAR_OK;
    fclose(*output);
    return cannot_run(*words, cause, error);
}

const char *cli_wait_for(intptr_t child)
{
    int status = 0;
    waitpid((pid_t)child, &status, 0);
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : status ? "" : NULL;
}

/* ---- Work that may hang, or take the driver down --------------------------------------------- */

void *cli_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void cli_unshare(void *memory, size_t size)
{
    munmap(memory, size);
}

static pid_t parent;
static void (*tell_of_interrupt)(void);
static volatile sig_atomic_t interrupts;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupts++;
    tell_of_interrupt();
}

static void handle_interrupts(int flags)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = flags}, NULL);
}

cli_ending cli_run_apart(void (*work)(void), void (*on_interrupt)(void))
{
    parent = getpid(), tell_of_interrupt = on_interrupt;
    handle_interrupts(0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        handle_interrupts(SA_RESTART);
        signal(SIGALRM, SIG_DFL);
        work();
        fflush(NULL);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        if (interrupts > 1)
            kill(child, SIGKILL);
    signal(SIGINT, SIG_DFL);
    return child < 0                                            ? CLI_UNSTARTED
           : interrupts > 1                                     ? CLI_KILLED
           : WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? CLI_TIMED_OUT
                                                                : CLI_STOPPED;
}

bool cli_is_orphan(void)
{
    return getppid() != parent;
}
