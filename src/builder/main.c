/* clinear-builder, which the plug-in and the command start to build programs side by side. */
#include "device/builders.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t parent;

/* If memory runs out, as under a container's limit, Linux ends this process and spares the model.
 */
static void be_expendable(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "w");
    if (score)
        fputs("1000", score), fclose(score);
}

/* A driver that hangs must not outlast its caller for long. */
static bool may_go_on(void)
{
    enum { MOST_SECONDS = 300 };
    alarm(MOST_SECONDS);
    return getppid() == parent;
}

/* Ctrl-C is for the caller. Here it would count against the program that is being built. */
int main(int argc, char **argv)
{
    parent = getppid();
    signal(SIGINT, SIG_IGN);
    be_expendable();
    if (may_go_on() && cln_serve_as_builder(argc, argv, may_go_on))
        return EXIT_SUCCESS;
    fputs(CLN_BUILDER " is for clinear to start, not for you to run\n", stderr);
    return EXIT_FAILURE;
}
