#include "cli/measure/watch.h"

#include "cli/print.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { QUIET_SECONDS = 60 };

static char line[512];

static void speak(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, line, strlen(line));
}

void cli_watch(const char *action, const char *kernel)
{
    snprintf(line, sizeof line, "clinear: warning: the driver has been %s %.200s for %d s\n",
             action, kernel ? cli_safe(kernel).text : "a kernel", QUIET_SECONDS);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = speak, .sa_flags = SA_RESTART}, NULL);
    alarm(QUIET_SECONDS);
}

void cli_watch_end(void)
{
    alarm(0);
}
