#include "cli/measure/watch.h"

#include "cli/print.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUIET_SECONDS = 60 };

static char line[512];

static void speak(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, line, strlen(line));
}

/* Releasing anything would wait for the kernel too. */
static void give_up(int signal_number)
{
    speak(signal_number);
    _exit(EXIT_FAILURE);
}

static void set_alarm(void (*handler)(int), unsigned seconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    alarm(seconds);
}

void cli_watch(const char *action, const char *kernel)
{
    snprintf(line, sizeof line, "clinear: warning: the driver has been %s %.200s for %d s\n",
             action, kernel ? cli_safe(kernel).text : "a kernel", QUIET_SECONDS);
    set_alarm(speak, QUIET_SECONDS);
}

void cli_watch_strictly(const char *kernel, unsigned seconds)
{
    snprintf(line, sizeof line,
             "clinear: %.200s has not ended after %u s: please report that, with the output of "
             "'clinear check'. What was found so far is kept\n",
             cli_safe(kernel).text, seconds);
    set_alarm(give_up, seconds);
}

void cli_watch_end(void)
{
    alarm(0);
}
