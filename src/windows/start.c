/* The command begins here, to get its arguments in UTF-8 and print them so. */
#include "windows/wide.h"

#include <shellapi.h>

int __real_main(int argc, char **argv);

int __wrap_main(void)
{
    int count;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    char **words = wide ? calloc((size_t)count + 1, sizeof *words) : NULL;
    if (!words)
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++)
        if (!(words[i] = cln_narrow(wide[i])))
            exit(EXIT_FAILURE);
    SetConsoleOutputCP(CP_UTF8);
    _setmode(STDIN_FILENO, O_BINARY), _setmode(STDOUT_FILENO, O_BINARY),
        _setmode(STDERR_FILENO, O_BINARY);
    return __real_main(count, words);
}
