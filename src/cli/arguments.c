#include "cli/arguments.h"

#include "base/sizes.h"
#include "base/text.h"
#include "cli/failure.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Values ---------------------------------------------------------------------------------- */

bool cli_scan_number(const char **text, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, (char **)text, 10);
    return *number != CLN_OVERFLOW;
}

static bool scan_side(const char **text, char ending, uint64_t *side)
{
    return cli_scan_number(text, side) && *side > 0 && cln_lower(*(*text)++) == ending;
}

static clinear_status parse_shape(const char *text, cli_shape *shape, clinear_error *error)
{
    const char *rest = text;
    if (scan_side(&rest, 'x', &shape->m) && scan_side(&rest, 'x', &shape->n) &&
        scan_side(&rest, '\0', &shape->k))
        return CLINEAR_OK;
    return CLI_FAIL(error, "--shape takes three positive sizes, as in 1x4096x4096, not '%s'", text);
}

static clinear_status parse_type(const char *text, clinear_type *type, clinear_error *error)
{
    const clinear_type_info *info = clinear_type_find(text);
    if (info && info->supported) {
        *type = info->type;
        return CLINEAR_OK;
    }
    char names[sizeof error->message / 2] = "";
    size_t used = 0;
    for (size_t i = 0; (info = clinear_type_at(i)) && used < sizeof names; i++)
        if (info->supported)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s, ", info->name);
    return CLI_FAIL(error, "--type takes one of %snot '%s'", names, text);
}

static clinear_status parse_activation(const char *text, clinear_activation *activation,
                                       clinear_error *error)
{
    static const char *const names[] = {
        [CLINEAR_IDENTITY] = "none",       [CLINEAR_RELU] = "relu", [CLINEAR_GELU] = "gelu",
        [CLINEAR_GELU_TANH] = "gelu_tanh", [CLINEAR_SILU] = "silu",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (cln_same_name(text, names[i])) {
            *activation = (clinear_activation)i;
            return CLINEAR_OK;
        }
    }
    return CLI_FAIL(error, "--activation takes %s, not '%s'", cli_options[CLI_ACTIVATION].help,
                    text);
}

static clinear_status parse_work(const char *text, unsigned *works, clinear_error *error)
{
    char names[sizeof error->message / 2];
    size_t used = 0;
    for (size_t id = 0; id < CLI_WORK_COUNT; id++) {
        if (cln_same_name(text, cli_work_names[id]))
            return *works |= CLI_WORK_BIT(id), CLINEAR_OK;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s, ", cli_work_names[id]);
    }
    return CLI_FAIL(error, "--work takes one of %snot '%s'", names, text);
}

static clinear_status parse_seconds(const char *text, double *seconds, clinear_error *error)
{
    char *rest;
    *seconds = strtod(text, &rest);
    if (*rest || !isfinite(*seconds) || *seconds <= 0)
        return CLI_FAIL(error, "--seconds takes a positive number, not '%s'", text);
    return CLINEAR_OK;
}

static clinear_status parse_context(const char *text, uint64_t *tokens, clinear_error *error)
{
    const char *rest = text;
    if (scan_side(&rest, '\0', tokens) && *tokens <= INT32_MAX)
        return CLINEAR_OK;
    return CLI_FAIL(error, "--context takes a number of tokens, such as 8192, not '%s'", text);
}

/* ---- Options and operands -------------------------------------------------------------------- */

static clinear_status check_room(cli_option_id id, size_t count, clinear_error *error)
{
    if (count == CLI_MAX_REPEATS)
        return CLI_FAIL(error, "--%s may be given at most %d times", cli_options[id].name,
                        CLI_MAX_REPEATS);
    return CLINEAR_OK;
}

static clinear_status take_value(cli_arguments *arguments, cli_option_id id, const char *value,
                                 clinear_error *error)
{
    switch (id) {
    case CLI_TYPE:
        CLI_TRY(check_room(id, arguments->type_count, error));
        return parse_type(value, &arguments->types[arguments->type_count++], error);
    case CLI_SHAPE:
        CLI_TRY(check_room(id, arguments->shape_count, error));
        return parse_shape(value, &arguments->shapes[arguments->shape_count++], error);
    case CLI_KERNEL:
        CLI_TRY(check_room(id, arguments->kernel_count, error));
        arguments->kernels[arguments->kernel_count++] = value;
        break;
    case CLI_WORK:
        return parse_work(value, &arguments->works, error);
    case CLI_ACTIVATION:
        return parse_activation(value, &arguments->activation, error);
    case CLI_SECONDS:
        return parse_seconds(value, &arguments->seconds, error);
    case CLI_CONTEXT:
        return parse_context(value, &arguments->context, error);
    case CLI_LLAMA:
        arguments->llama = value;
        break;
    case CLI_INPUT:
        arguments->input = value;
        break;
    case CLI_OUTPUT:
        arguments->output = value;
        break;
    case CLI_BIAS:
        arguments->bias = value;
        break;
    case CLI_DEVICE:
        arguments->device = value;
        break;
    default:
        break;
    }
    return CLINEAR_OK;
}

static void take_switches(cli_arguments *arguments)
{
    unsigned given = arguments->given;
    arguments->numerics = given & CLI_OPTION(CLI_EXACT)     ? CLINEAR_EXACT
                          : given & CLI_OPTION(CLI_ROUNDED) ? CLINEAR_ROUNDED
                                                            : CLINEAR_FAST;
    arguments->all = given & CLI_OPTION(CLI_ALL);
    arguments->json = given & CLI_OPTION(CLI_JSON);
    arguments->verbose = given & CLI_OPTION(CLI_VERBOSE);
    arguments->help = given & CLI_OPTION(CLI_HELP);
    arguments->version = given & CLI_OPTION(CLI_VERSION);
}

static void take_operand(cli_arguments *arguments, char *const *words)
{
    if (!arguments->command)
        arguments->command = *words;
    else if (++arguments->operand_count > 1)
        arguments->tensor = *words;
    else if (strcmp(arguments->command, cli_run_syntax.name) == 0)
        arguments->program = words;
    else
        arguments->model = *words;
}

/* ---- getopt_long ----------------------------------------------------------------------------- */

/* Its answers. Long options are numbered past the letters. */
enum { OPERAND = 1, FIRST_LONG_OPTION = 256 };

typedef struct getopt_tables {
    char letters[sizeof "-:" + sizeof "x:" * CLI_OPTION_COUNT];
    struct option names[CLI_OPTION_COUNT + 1];
} getopt_tables;

static getopt_tables make_tables(void)
{
    /* "-" hands over operands in their order, and ":" leaves the messages to us. */
    getopt_tables tables = {.letters = "-:"};
    char *letters = tables.letters + 2;
    for (int id = 0; id < CLI_OPTION_COUNT; id++) {
        const cli_option *option = &cli_options[id];
        tables.names[id] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            FIRST_LONG_OPTION + id};
        if (option->letter)
            letters += sprintf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    return tables;
}

/* CLI_OPTION_COUNT if `code` stands for no option. */
static cli_option_id option_for(int code)
{
    int id = 0;
    while (id < CLI_OPTION_COUNT && code != FIRST_LONG_OPTION + id &&
           !(code && code == cli_options[id].letter))
        id++;
    return (cli_option_id)id;
}

static clinear_status refuse_option(const char *word, clinear_error *error)
{
    cli_option_id id = option_for(optopt);
    if (id != CLI_OPTION_COUNT)
        return CLI_FAIL(error, "--%s %s", cli_options[id].name,
                        cli_options[id].value ? "needs a value" : "takes no value");
    if (optopt)
        return CLI_FAIL(error, "unknown option '-%c'", optopt);
    return CLI_FAIL(error, "unknown option '%s'", word);
}

clinear_status cli_parse(int argc, char **argv, cli_arguments *arguments, clinear_error *error)
{
    const getopt_tables tables = make_tables();
    *arguments = (cli_arguments){.own_name = *argv};
    for (int code; !arguments->program &&
                   (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        cli_option_id id = option_for(code);
        if (code == OPERAND) {
            take_operand(arguments, &argv[optind - 1]);
        } else if (id == CLI_OPTION_COUNT) {
            return refuse_option(argv[optind - 1], error);
        } else {
            arguments->given |= CLI_OPTION(id);
            CLI_TRY(take_value(arguments, id, optarg, error));
        }
    }
    for (int i = optind; i < argc && !arguments->program; i++) /* those after "--" */
        take_operand(arguments, &argv[i]);
    take_switches(arguments);
    return CLINEAR_OK;
}

static const char *first_name(unsigned options)
{
    return cli_options[__builtin_ctz(options)].name;
}

static clinear_status check_works(const cli_arguments *arguments, clinear_error *error)
{
    if (arguments->model)
        return CLI_FAIL(error, "a model has work of its own: leave out --work");
    if (arguments->type_count + arguments->shape_count > 0 &&
        !(arguments->works & CLI_WORK_BIT(CLI_CONV_2D)))
        return CLI_FAIL(error, "of all --work, only conv_2d takes --type and --shape");
    for (size_t i = 0; i < arguments->type_count; i++)
        if (arguments->types[i] != CLINEAR_F16 && arguments->types[i] != CLINEAR_BF16 &&
            arguments->types[i] != CLINEAR_F32)
            return CLI_FAIL(error, "conv_2d takes a --type of f16, bf16 or f32");
    return CLINEAR_OK;
}

clinear_status cli_check_usage(const cli_arguments *arguments, const cli_syntax *syntax,
                               clinear_error *error)
{
    unsigned foreign = arguments->given & ~(syntax->options | CLI_GLOBAL_OPTIONS);
    unsigned missing = syntax->required & ~arguments->given;
    bool too_few = arguments->operand_count < syntax->least_operands;
    if (foreign)
        return CLI_FAIL(error, "%s has no option --%s", syntax->name, first_name(foreign));
    if (too_few || arguments->operand_count > syntax->most_operands)
        return CLI_FAIL(error, "too %s arguments for 'clinear %s%s'", too_few ? "few" : "many",
                        syntax->name, syntax->usage);
    if (missing)
        return CLI_FAIL(error, "--%s is missing from 'clinear %s%s'", first_name(missing),
                        syntax->name, syntax->usage);
    if (arguments->given & CLI_OPTION(CLI_EXACT) && arguments->given & CLI_OPTION(CLI_ROUNDED))
        return CLI_FAIL(error, "give --exact or --rounded, not both");
    if (arguments->model && arguments->shape_count)
        return CLI_FAIL(error, "a model has shapes of its own: leave out --shape");
    if (arguments->model && arguments->kernel_count > 1)
        return CLI_FAIL(error, "a model or a layer takes one --kernel");
    return arguments->works ? check_works(arguments, error) : CLINEAR_OK;
}

bool cli_wants_type(const cli_arguments *arguments, const clinear_type_info *type)
{
    for (size_t i = 0; type && i < arguments->type_count; i++)
        if (arguments->types[i] == type->type)
            return true;
    return type && type->supported && arguments->type_count == 0;
}
