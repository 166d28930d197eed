/* clinear-builder, which the plug-in and the command start to build programs side by side. */
#include "device/builders.h"

#include <stdio.h>
#include <stdlib.h>

/* If memory runs out, as under a container's limit, Linux ends this process and spares the model.
 */
static void be_expendable(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "w");
    if (score)
        fputs("1000", score), fclose(score);
}

int main(int argc, char **argv)
{
    be_expendable();
    if (cln_serve_as_builder(argc, argv))
        return EXIT_SUCCESS;
    fputs(CLN_BUILDER " is for clinear to start, not for you to run\n", stderr);
    return EXIT_FAILURE;
}
