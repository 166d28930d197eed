#include "support/suite.h"

#include <stdlib.h>

bool others_have_all_turns;

int main(void)
{
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed == 0 && (run > 0 || others_have_all_turns) ? EXIT_SUCCESS : EXIT_FAILURE;
}
