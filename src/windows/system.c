#include "base/spawn.h"
#include "windows/wide.h"

#include <psapi.h>

/* ---- The environment ------------------------------------------------------------------------- */

typedef struct value {
    struct value *next;
    char *text;
} value;

/* Callers keep what they get, so each value is kept, once. */
static char *kept(char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static value *values;
    pthread_mutex_lock(&lock);
    value *found = values;
    while (found && strcmp(found->text, text) != 0)
        found = found->next;
    if (!found && (found = malloc(sizeof *found)))
        *found = (value){values, text}, values = found;
    else
        free(text);
    pthread_mutex_unlock(&lock);
    return found ? found->text : NULL;
}

char *getenv(const char *name)
{
    DWORD size = GetEnvironmentVariableW(cln_widen(name).text, NULL, 0);
    wchar_t *wide = size ? calloc(size, sizeof *wide) : NULL;
    if (!wide)
        return NULL;
    GetEnvironmentVariableW(cln_widen(name).text, wide, size);
    char *text = cln_narrow(wide);
    free(wide);
    return text ? kept(text) : NULL;
}

int setenv(const char *name, const char *text, int replaces)
{
    if (!replaces && getenv(name))
        return 0;
    return cln_outcome(SetEnvironmentVariableW(cln_widen(name).text, cln_widen(text).text));
}

long sysconf(int name)
{
    SYSTEM_INFO system;
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GetSystemInfo(&system), GlobalMemoryStatusEx(&memory);
    return (long)(name == _SC_PAGESIZE     ? system.dwPageSize
                  : name == _SC_PHYS_PAGES ? memory.ullTotalPhys / system.dwPageSize
                                           : system.dwNumberOfProcessors);
}

int uname(struct utsname *host)
{
    const char *machine = getenv("PROCESSOR_ARCHITECTURE");
    *host = (struct utsname){.sysname = "Windows"};
    return snprintf(host->machine, sizeof host->machine, "%s", machine ? machine : "") < 0;
}

/* ---- Signals --------------------------------------------------------------------------------- */

static void (*volatile on_alarm)(int) = SIG_DFL;

#undef signal

void (*cln_signal(int number, void (*handler)(int)))(int)
{
    if (number < SIGALRM)
        return signal(number, handler);
    if (number == SIGALRM)
        on_alarm = handler;
    return SIG_DFL;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *earlier)
{
    (void)earlier;
    return cln_signal(number, action->sa_handler) == SIG_ERR ? -1 : 0;
}

static void CALLBACK ring(void *data, BOOLEAN has_fired)
{
    (void)data, (void)has_fired;
    void (*handler)(int) = on_alarm;
    if (handler == SIG_DFL)
        TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
    else
        handler(SIGALRM);
}

unsigned alarm(unsigned seconds)
{
    static HANDLE timer;
    if (timer)
        DeleteTimerQueueTimer(NULL, timer, NULL);
    timer = NULL;
    if (seconds)
        CreateTimerQueueTimer(&timer, NULL, ring, NULL, seconds * 1000, 0, WT_EXECUTEONLYONCE);
    return 0;
}

/* ---- Libraries ------------------------------------------------------------------------------- */

void *dlopen(const char *path, int flags)
{
    return flags & RTLD_NOLOAD ? GetModuleHandleW(cln_widen(path).text)
                               : LoadLibraryW(cln_widen(path).text);
}

/* Windows does not look in what a library depends on, so all that are loaded come next. */
void *dlsym(void *library, const char *name)
{
    enum { MOST_MODULES = 1024 };
    HMODULE modules[MOST_MODULES];
    DWORD bytes = 0;
    FARPROC found = library ? GetProcAddress(library, name) : NULL;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes);
    for (size_t i = 0; !found && i < bytes / sizeof *modules && i < MOST_MODULES; i++)
        found = GetProcAddress(modules[i], name);
    return (void *)found;
}

/* That library then stays loaded, as the plug-in must. */
int dladdr(const void *address, Dl_info *found)
{
    HMODULE module;
    cln_wide path;
    return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                  GET_MODULE_HANDLE_EX_FLAG_PIN,
                              address, &module) &&
           GetModuleFileNameW(module, path.text, PATH_MAX) &&
           WideCharToMultiByte(CP_UTF8, 0, path.text, -1, found->dli_fname, PATH_MAX, NULL, NULL);
}

/* ---- Strings --------------------------------------------------------------------------------- */

char *stpcpy(char *to, const char *from)
{
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strsep(char **rest, const char *separators)
{
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return word;
}

/* ---- No builder is installed here, so programs are built in turn ----------------------------- */

bool cln_spawn(const char *const *words, int input, intptr_t *child)
{
    (void)words, (void)input;
    *child = 0;
    return false;
}

void cln_await(intptr_t child)
{
    (void)child;
}
