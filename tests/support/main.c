#include "support/suite.h"

#include <stdlib.h>

int share_halvings;
bool share_missed_a_loop;

int main(void)
{
    for (;; share_halvings++) {
        share_missed_a_loop = false;
        SRunner *runner = srunner_create(test_suite());
        srunner_run_all(runner, CK_ENV);
        int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
        srunner_free(runner);
        if (run > 0 || !share_missed_a_loop)
            return failed == 0 && run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
}
