/* The wishes lie in a file, as records of one size. All processes share one offset in it, so each
 * read hands out the next. */
#include "device/builders.h"

#include "base/host.h"
#include "base/sizes.h"
#include "base/spawn.h"
#include "device/build.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BUILDERS = 7 };

/* A builder's arguments. */
enum { PROGRAM, DEVICE, FINGERPRINT, RECORD_SIZE, OPTIONS, BINARIES_FOLDER, NOTES_FOLDER, WORDS };

typedef struct {
    cln_source source; /* but for its pointers */
    char texts[];      /* the title, the entry and the parts, each with its NUL */
} record;

struct cln_wish {
    cln_wish *next;
    uint64_t key;
    size_t size;
    record *record;
};

struct cln_builders {
    cln_programs *programs;
    FILE *records;
    size_t record_size, count;
    intptr_t children[MOST_BUILDERS];
};

/* A compiler takes some hundreds of MiB, and a model may take half of the host's memory. Under
 * NVIDIA's driver a process takes as much of the device's, of which a model leaves an eighth. */
size_t cln_programs_at_once(const cln_programs *programs)
{
    const uint64_t bytes_for_each = (uint64_t)2 << 30;
    const cln_properties *device = &programs->device->properties;
    if (!programs->builder || !programs->folder || programs->read_only)
        return 1;
    uint64_t bytes =
        cln_min(cln_host_bytes(),
                device->quirks.family == CLN_NVIDIA ? device->info.memory_bytes / 2 : UINT64_MAX);
    return (size_t)cln_min(1 + cln_min(bytes / bytes_for_each, MOST_BUILDERS),
                           (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
}

/* ---- Records --------------------------------------------------------------------------------- */

static record *pack(const cln_source *source, size_t *size)
{
    *size = sizeof(record) + strlen(source->title) + strlen(source->entry) + 2;
    for (cl_uint i = 0; i < source->part_count; i++)
        *size += strlen(source->parts[i]) + 1;
    record *packed = malloc(*size);
    if (!packed)
        return NULL;
    packed->source = *source;
    char *end = stpcpy(stpcpy(packed->texts, source->title) + 1, source->entry) + 1;
    for (cl_uint i = 0; i < source->part_count; i++)
        end = stpcpy(end, source->parts[i]) + 1;
    return packed;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static void build_record(cln_programs *programs, const record *packed)
{
    cln_source source = packed->source;
    const char **parts = calloc(source.part_count, sizeof *parts);
    if (!parts)
        return;
    source.title = packed->texts, source.entry = after(source.title), source.parts = parts;
    for (cl_uint i = 0; i < source.part_count; i++)
        parts[i] = after(i ? parts[i - 1] : source.entry);
    cl_program program;
    if (cln_is_first_build(programs, cln_program_key(programs, &source)) &&
        cln_build(programs, &source, &program, &(clinear_error){0}) == CLINEAR_OK)
        clReleaseProgram(program);
    free(parts);
}

/* False if there is none, or if its binary could not be kept. */
static bool build_next(cln_programs *programs, int file, size_t size)
{
    record *packed = programs->folder && !programs->read_only ? malloc(size) : NULL;
    bool is_taken = packed && read(file, packed, size) == (ssize_t)size;
    if (is_taken)
        build_record(programs, packed);
    free(packed);
    return is_taken;
}

/* Long texts come first, so that all builders finish at about one time. */
bool cln_wish_for(const cln_programs *programs, const cln_source *source, cln_wish **wishes)
{
    cln_wish wish = {.key = cln_program_key(programs, source)};
    for (const cln_wish *known = *wishes; known; known = known->next)
        if (known->key == wish.key)
            return true;
    cln_wish *kept = cln_is_first_build(programs, wish.key) ? malloc(sizeof *kept) : NULL;
    if (!kept || !(wish.record = pack(source, &wish.size)))
        return free(kept), false;
    while (*wishes && (*wishes)->size >= wish.size)
        wishes = &(*wishes)->next;
    wish.next = *wishes;
    *kept = wish;
    *wishes = kept;
    return true;
}

static void free_wishes(cln_wish *wishes)
{
    for (cln_wish *wish; (wish = wishes); free(wish))
        wishes = wish->next, free(wish->record);
}

/* Their count, or 0 after a failure. */
static size_t write_records(int file, size_t size, const cln_wish *wishes)
{
    size_t count = 0;
    for (const cln_wish *wish = wishes; wish; wish = wish->next, count++)
        if (pwrite(file, wish->record, wish->size, (off_t)(count * size)) != (ssize_t)wish->size)
            return 0;
    return ftruncate(file, (off_t)(count * size)) == 0 ? count : 0;
}

/* ---- The process that asks ------------------------------------------------------------------- */

/* In the list of all, or past its end. Two cards may have one fingerprint. */
static size_t index_of(const cln_device *device)
{
    clinear_devices *devices;
    if (clinear_devices_list(&devices, &(clinear_error){0}) != CLINEAR_OK)
        return SIZE_MAX;
    size_t index = 0;
    while (clinear_devices_at(devices, index) &&
           clinear_devices_at(devices, index)->id != device->properties.info.id)
        index++;
    clinear_devices_free(devices);
    return index;
}

static void spawn(cln_builders *builders, size_t count)
{
    const cln_programs *programs = builders->programs;
    char device[24], fingerprint[24], size[24];
    snprintf(device, sizeof device, "%zu", index_of(programs->device));
    snprintf(fingerprint, sizeof fingerprint, "%" PRIu64, cln_device_fingerprint(programs->device));
    snprintf(size, sizeof size, "%zu", builders->record_size);
    const char *const words[WORDS + 1] = {
        programs->builder, device,           fingerprint,           size,
        programs->options, programs->folder, programs->notes_folder};
    while (builders->count < count &&
           cln_spawn(words, fileno(builders->records), &builders->children[builders->count]))
        builders->count++;
}

/* Opening the device takes a builder about as long as a program does, so each gets two. */
static void hand_out(cln_builders *builders, const cln_wish *wishes)
{
    size_t count = write_records(fileno(builders->records), builders->record_size, wishes);
    spawn(builders,
          (size_t)cln_min(cln_programs_at_once(builders->programs) - 1, cln_div_up(count, 2)));
    if (builders->count > 0)
        cln_log(&builders->programs->device->logger, CLINEAR_LOG_INFO,
                "building %zu programs side by side", count);
}

cln_builders *cln_builders_start(cln_programs *programs, cln_wish *wishes)
{
    FILE *records = wishes ? tmpfile() : NULL;
    cln_builders *builders = records ? malloc(sizeof *builders) : NULL;
    if (builders) {
        *builders = (cln_builders){programs, records, wishes->size, .count = 0};
        hand_out(builders, wishes);
    } else if (records) {
        fclose(records);
    }
    free_wishes(wishes);
    return builders;
}

void cln_builders_join(cln_builders *builders)
{
    if (!builders)
        return;
    pthread_mutex_lock(&builders->programs->build_lock);
    while (builders->count > 0 &&
           build_next(builders->programs, fileno(builders->records), builders->record_size))
        continue;
    while (builders->count > 0)
        cln_await(builders->children[--builders->count]);
    pthread_mutex_unlock(&builders->programs->build_lock);
    fclose(builders->records);
    free(builders);
}

void cln_programs_grant(cln_programs *programs, cln_wish *wishes)
{
    if (wishes && wishes->next)
        cln_builders_join(cln_builders_start(programs, wishes));
    else
        free_wishes(wishes);
}

/* ---- A builder ------------------------------------------------------------------------------- */

/* The process ends next, which frees all. */
bool cln_serve_as_builder(int count, char *const *words, bool (*may_go_on)(void))
{
    static cln_device device;
    static cln_programs programs;
    if (count != WORDS ||
        cln_device_open(&device, &(clinear_options){.device = words[DEVICE]},
                        &(clinear_error){0}) != CLINEAR_OK ||
        cln_device_fingerprint(&device) != strtoull(words[FINGERPRINT], NULL, 10))
        return false;
    cln_programs_init(&programs, &device);
    programs.options = words[OPTIONS];
    programs.folder = words[BINARIES_FOLDER];
    programs.notes_folder = words[NOTES_FOLDER];
    while (may_go_on() &&
           build_next(&programs, STDIN_FILENO, strtoul(words[RECORD_SIZE], NULL, 10)))
        continue;
    return true;
}
