#include "ggml/rig.h"

#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/device.h"
#include "ggml/registry.h"
#include "op/context.h"
#include "support/device.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LOG_BYTES = 1 << 20, LAST_BYTES = 1000 };

char rig_log[LOG_BYTES];
size_t rig_complaints, rig_detours;
char rig_complaint[RIG_LINE_BYTES];
static size_t log_length;

void rig_keep_log(enum ggml_log_level level, const char *text, void *data)
{
    (void)data;
    bool is_ours = strncmp(text, "clinear: ", strlen("clinear: ")) == 0;
    if (is_ours && level >= GGML_LOG_LEVEL_WARN)
        rig_complaints++, snprintf(rig_complaint, sizeof rig_complaint, "%s", text);
    rig_detours += is_ours && strstr(text, "takes a detour");
    if (level == GGML_LOG_LEVEL_DEBUG && !strstr(text, "clinear: loaded"))
        return;
    log_length += (size_t)snprintf(rig_log + log_length, sizeof rig_log - log_length, "%s", text);
    if (log_length >= sizeof rig_log)
        ck_abort_msg("the log is full");
}

const char *rig_last_words(void)
{
    return rig_log + (log_length > LAST_BYTES ? log_length - LAST_BYTES : 0);
}

void rig_clear_log(void)
{
    rig_log[0] = '\0';
    log_length = rig_complaints = rig_detours = 0;
}

static void set_up(void)
{
    static const char *const settings[] = {"GGML_BACKEND_PATH", "CLINEAR_MEMORY_MIB",
                                           "CLINEAR_DISABLE", "CLINEAR_PROFILE"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        unsetenv(settings[i]);
    setenv("CLINEAR_NUMERICS", "fast", false);
    ggml_log_set(rig_keep_log, NULL);
}

TCase *rig_case(Suite *suite, const char *name)
{
    TCase *tests = slow_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, NULL);
    return tests;
}

TCase *rig_case_with_files(Suite *suite, const char *name)
{
    TCase *tests = rig_case(suite, name);
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    return tests;
}

ggml_backend_reg_t rig_try_load(void)
{
    return plugin_registry(NULL);
}

ggml_backend_dev_t rig_load(void)
{
    setenv("CLINEAR_DEVICE", "0", driver.type != 0);
    ggml_backend_reg_t registry = rig_try_load();
    ck_assert_msg(registry, "%s", rig_last_words());
    ggml_backend_load_all();
    ggml_backend_register(registry);
    return ggml_backend_reg_dev_get(registry, 0);
}

void rig_give_primitive(ggml_backend_dev_t device, cln_primitive primitive)
{
    static cln_branch portable = {.name = "portable"};
    enum { PACKING_BYTES = 1 << 20 };
    plugin_device *own = device->context;
    ck_assert(plugin_device_open(own));
    portable.primitive = primitive;
    const cln_branch *branch =
        own->branches.of[primitive] ? own->branches.of[primitive] : &portable;
    own->branches = (cln_branches){{NULL}};
    own->branches.of[primitive] = branch;
    own->context->branches = own->branches;
    own->packing_bytes = PACKING_BYTES;
}

double rig_distance(const float *got, const float *wanted, size_t count)
{
    double differences = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        differences += pow((double)got[i] - wanted[i], 2);
        squares += pow(wanted[i], 2);
    }
    return differences == 0 ? 0 : sqrt(differences / squares);
}
