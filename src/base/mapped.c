#include "base/mapped.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Guards are reused and never freed, so that the handler can walk them without a lock. */
struct cln_guard {
    cln_guard *next;
    _Atomic(const char *) bytes; /* NULL while it is unused */
    atomic_size_t size;
    atomic_bool cut;

    /* A cut within the last page raises no signal, but turns this byte to zero. */
    const volatile char *witness;
    char testimony;
};

static _Atomic(cln_guard *) guards;
static struct sigaction earlier;
static size_t page_bytes;

static cln_guard *guard_at(uintptr_t address)
{
    for (cln_guard *guard = guards; guard; guard = guard->next) {
        const char *bytes = guard->bytes;
        if (bytes && address - (uintptr_t)bytes < guard->size && bytes == guard->bytes)
            return guard;
    }
    return NULL;
}

static bool read_zeros_from(char *address)
{
    cln_guard *guard = guard_at((uintptr_t)address);
    if (!guard)
        return false;
    guard->cut = true;
    char *page = address - (uintptr_t)address % page_bytes;
    return mmap(page, (size_t)(guard->bytes + guard->size - page), PROT_READ,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    if (info->si_code == BUS_ADRERR && read_zeros_from(info->si_addr))
        return;
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        sigaction(number, &earlier, NULL);
        raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

static cln_guard *unused_guard(void)
{
    cln_guard *guard = guards;
    while (guard && guard->bytes)
        guard = guard->next;
    if (!guard && (guard = calloc(1, sizeof *guard)))
        guard->next = guards, guards = guard;
    return guard;
}

static void find_witness(cln_guard *guard)
{
    const char *at = guard->bytes + guard->size - 1;
    while (!*at && (uintptr_t)at % page_bytes)
        at--;
    guard->witness = at, guard->testimony = *at;
}

cln_guard *cln_guard_mapping(const void *bytes, size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!page_bytes) {
        page_bytes = (size_t)sysconf(_SC_PAGESIZE);
        sigaction(
            SIGBUS,
            &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            &earlier);
    }
    cln_guard *guard = unused_guard();
    if (guard) {
        guard->cut = false;
        guard->size = size;
        guard->bytes = bytes;
        find_witness(guard);
    }
    pthread_mutex_unlock(&lock);
    return guard;
}

void cln_guard_end(cln_guard *guard)
{
    guard->bytes = NULL;
}

clinear_status cln_check_mapped(uintptr_t address, clinear_error *error)
{
    const cln_guard *guard = guard_at(address);
    if (guard && (*guard->witness != guard->testimony || guard->cut))
        return CLN_FAIL(error, CLINEAR_FILE_ERROR,
                        "the model's file was cut short or rewritten while it was open");
    return CLINEAR_OK;
}
