/* It follows the fusions of docs/graphs.md by the tensors' names. Where it misses one, the tuning
 * of a similar shape still serves. */
#include "cli/model/workload.h"

#include "base/sizes.h"
#include "cases/usual.h"
#include "cli/measure/cases.h"
#include "cli/model/named.h"
#include "kernels/attention.h"
#include "kernels/choice.h"
#include "op/context.h"
#include "op/probes.h"

#include <inttypes.h>
#include <string.h>

enum { SCRATCH_BYTES = 32 << 20, LONG_CONTEXT = 4096 };

cli_text cli_job_name(const cln_job *job)
{
    const char *kind = job->does != CLN_PRODUCT ? cln_operation_name(job->does)
                       : *cln_form_of(job)      ? cln_form_of(job)
                       : job->batch > 1         ? "experts"
                                                : "";
    cli_text name;
    snprintf(name.text, sizeof name.text, "%s%s%s %" PRIu64 "x%" PRIu64 "x%" PRIu64, kind,
             *kind ? " " : "", job->format->info.name, job->m, job->n * job->batch, job->k);
    return name;
}

cln_job cli_job_like(cln_job job, const cln_job *like)
{
    job.numerics = like->numerics, job.branches = like->branches,
    job.scratch_bytes = like->scratch_bytes;
    return cln_filled_in(job);
}

clinear_status cli_first_job(clinear_context *context, clinear_numerics numerics, cln_job *job,
                             clinear_error *error)
{
    *job = (cln_job){.numerics = cln_numerics_get(numerics),
                     .scratch_bytes = cln_min(
                         SCRATCH_BYTES, clinear_context_device(context)->max_allocation_bytes)};
    return job->numerics->may_round ? cln_probed_branches(context, &job->branches, error)
                                    : CLINEAR_OK;
}

/* ---- Sorting --------------------------------------------------------------------------------- */

static bool share_a_line(const cln_job *a, const cln_job *b)
{
    return a->does == b->does && a->format == b->format &&
           strcmp(cln_form_of(a), cln_form_of(b)) == 0 && a->m == b->m &&
           a->n * a->batch == b->n * b->batch && a->k == b->k;
}

static bool are_alike(const cln_work *a, const cln_work *b)
{
    return a->job.batch == b->job.batch && a->job.normed == b->job.normed &&
           a->ending == b->ending && a->cells == b->cells && a->tokens == b->tokens;
}

/* Work that finds no room goes with its like, or is left out. */
static void add_work(cli_workload *workload, const cln_job *like, cln_work work, cli_costs runs)
{
    work.job = cli_job_like(work.job, like);
    cli_task *task = workload->tasks;
    while (task < workload->tasks + workload->count && !share_a_line(cli_job_of(task), &work.job))
        task++;
    if (task == workload->tasks + CLI_MOST_TASKS)
        return;
    workload->count += task->count == 0;
    size_t at = 0;
    while (at < task->count && at + 1 < CLI_MOST_PARTS && !are_alike(&task->parts[at].work, &work))
        at++;
    if (at == task->count)
        task->parts[task->count++].work = work;
    task->parts[at].runs.token += runs.token, task->parts[at].runs.prompt += runs.prompt;
}

/* ---- A model --------------------------------------------------------------------------------- */

/* One pass over it: a token's, or a prompt's. */
typedef struct {
    cli_workload *workload;
    const cln_job *like;
    const cln_profile *profile;
    const cli_model *model;
    uint64_t tokens;
} pass;

static void add(const pass *at, cln_work work, double runs)
{
    work.tokens = at->tokens;
    add_work(at->workload, at->like, work,
             at->tokens > 1 ? (cli_costs){.prompt = runs} : (cli_costs){.token = runs});
}

static bool are_twins(const clinear_tensor *a, const clinear_tensor *b)
{
    return a && b && a->type == b->type && a->k == b->k && a->count == b->count;
}

/* The rows of the product that begins with this tensor. 0 if an earlier one takes it in. */
static uint64_t joined_rows(const cli_model *model, const clinear_tensor *tensor)
{
    static const char *const order[] = {".attn_q.", ".attn_k.", ".attn_v."};
    size_t own = 0;
    while (own < CLN_COUNT(order) && !strstr(tensor->name, order[own]))
        own++;
    if (own > 0 && own < CLN_COUNT(order) &&
        are_twins(tensor, cli_sibling_of(model, tensor, order[own], order[own - 1])))
        return 0;
    uint64_t rows = tensor->n;
    const clinear_tensor *next;
    for (size_t i = own + 1;
         i < CLN_COUNT(order) &&
         are_twins(tensor, next = cli_sibling_of(model, tensor, order[own], order[i]));
         i++)
        rows += next->n;
    return rows;
}

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

#define HAS_ANY(tensor, ...) has_any((tensor)->name, (const char *[]){__VA_ARGS__, NULL})

static void route(const pass *at, cln_work *work, uint64_t experts)
{
    uint64_t picks = cln_max(cln_min(at->model->picks, experts), 1);
    const cln_grouping tiles = cln_grouping_for(picks * at->tokens, experts);
    work->experts = experts, work->picks_rows = at->tokens > 1;
    work->job.m = work->picks_rows ? tiles.tile_rows : 1,
    work->job.batch = work->picks_rows ? tiles.tiles : picks;
}

static void weigh(const pass *at, cln_work *work)
{
    work->ending = &cln_weighing, work->sides[0] = CLN_ONE_COLUMN;
    work->job.sums_batch =
        at->tokens == 1 && cln_would_sum(cli_job_like(work->job, at->like), at->profile);
}

/* A product takes in the norm before it if its kernel gains by that. Tiles of experts never do. */
static void add_norm(const pass *at, const clinear_tensor *tensor, cln_work *work)
{
    cln_job plain = *at->like;
    plain.format = work->job.format, plain.m = at->tokens, plain.n = tensor->n, plain.k = tensor->k,
    plain.batch = 1;
    work->job.normed = (!at->model->experts || at->tokens == 1 || strstr(tensor->name, ".attn_")) &&
                       cln_would_norm(&plain, at->profile);
    if (!work->job.normed && HAS_ANY(tensor, ".attn_q.", ".attn_qkv.", ".ffn_up.", ".ffn_up_exps."))
        add(at,
            (cln_work){.job = {CLN_FORMULA, .m = at->tokens, .k = tensor->k,
                               .of.formula = &cln_weighted_norm}},
            1);
}

static void add_layer(const pass *at, const clinear_tensor *tensor)
{
    cln_work work = {.job = {CLN_PRODUCT, cln_format_of(tensor->type), at->tokens,
                             joined_rows(at->model, tensor), .k = tensor->k}};
    if (work.job.n == 0 ||
        are_twins(tensor, cli_sibling_of(at->model, tensor, ".ffn_gate", ".ffn_up")))
        return;
    if (tensor->count > 1 && strstr(tensor->name, "_exps."))
        route(at, &work, tensor->count);
    if ((work.has_gate =
             are_twins(tensor, cli_sibling_of(at->model, tensor, ".ffn_up", ".ffn_gate"))))
        work.ending = &cln_swiglu;
    else if (HAS_ANY(tensor, ".ffn_down_exps."))
        weigh(at, &work);
    else if (HAS_ANY(tensor, ".attn_output.", ".ffn_down.", ".ssm_out."))
        work.ending = &cln_one_addition, work.sides[0] = CLN_LIKE_Y;
    if (HAS_ANY(tensor, ".attn_q.", ".attn_k.", ".attn_v.", ".attn_qkv.", ".attn_gate.", ".ssm_in.",
                ".ffn_up", ".ffn_gate"))
        add_norm(at, tensor, &work);
    add(at, work, 1);
}

/* A prompt needs it for its last token alone. */
static void add_output(const pass *at, const clinear_tensor *tensor)
{
    pass last = *at;
    last.tokens = 1;
    cln_work work = {{CLN_PRODUCT, cln_format_of(tensor->type), 1, tensor->n, .k = tensor->k},
                     .tokens = 1};
    add_norm(&last, tensor, &work);
    add_work(at->workload, at->like, work, (cli_costs){at->tokens == 1, at->tokens > 1});
}

/* A vision encoder's first layer. An image counts as a prompt. */
static void add_patches(const pass *at, const clinear_tensor *tensor)
{
    const uint64_t *shape = tensor->shape, side = at->model->image_side;
    const cln_format *format = cln_format_of(tensor->type);
    if (at->tokens == 1 || !tensor->bytes || shape[0] != shape[1] || shape[0] > side ||
        cln_is_quantized(format))
        return;
    unsigned patch = (unsigned)shape[0];
    add(at,
        (cln_work){{CLN_PRODUCT, format, (side / patch) * (side / patch), shape[3],
                    shape[0] * shape[1] * shape[2], .x_transposed = true, .window_sides = 2},
                   .taps = {patch, patch, patch}},
        1);
}

static void add_tensor(const pass *at, const clinear_tensor *tensor)
{
    if (cli_cuts_patches(tensor))
        add_patches(at, tensor);
    else if (cli_is_linear(&at->model->linear, tensor))
        (cli_is_output(&at->model->linear, tensor) ? add_output : add_layer)(at, tensor);
}

/* Under invariant numerics, it takes as many tokens at once as have room for their scores. */
static void add_blending(const pass *at, cln_work attention, double runs)
{
    uint64_t score_bytes = attention.cells * at->model->heads * sizeof(float),
             tokens = cln_min(cln_max(at->like->scratch_bytes / 2 / score_bytes, 1), at->tokens);
    attention.width = attention.job.n;
    attention.job = (cln_job){CLN_BLENDING, attention.job.of.second, tokens,
                              .of.ratio = attention.job.of.ratio};
    add(at, attention, runs * (double)at->tokens / (double)tokens);
}

static bool suits_attention(uint64_t width)
{
    return width > 0 && width % 8 == 0 && width <= CLN_WIDEST_HEAD;
}

/* Half the time the context is short, and half the time long. */
static void add_attention(const pass *at)
{
    const cli_model *model = at->model;
    if (!model->attention_layers || !model->heads || model->heads % model->cache_heads ||
        !suits_attention(model->key_width) || !suits_attention(model->value_width))
        return;
    const cln_format *cache = cln_format_of(CLINEAR_F16);
    uint32_t ratio = (uint32_t)(model->heads / model->cache_heads);
    double layers = (double)model->attention_layers;
    cln_work work = {{CLN_ATTENTION, cache, at->tokens, model->value_width, model->key_width,
                      .of = {cache, .ratio = ratio, .norms = model->norms_heads}},
                     .heads = model->cache_heads,
                     .cells = cln_max(at->tokens, CLN_MOST_UNSPLIT_CELLS)};
    const cln_job ready = cli_job_like(work.job, at->like);
    if (!ready.numerics->is_invariant)
        work.job.of.raw_tokens = cln_raw_tokens_for(&ready, at->tokens, at->profile);
    for (int turn = 0; turn < 2; turn++, work.cells += LONG_CONTEXT)
        (ready.numerics->is_invariant ? add_blending : add)(at, work, layers / 2);
    if (work.job.of.raw_tokens)
        return;

    uint64_t groups =
        at->tokens *
        (model->heads / cln_heads_for_each_group(at->profile, model->heads, at->tokens) +
         2 * model->cache_heads /
             cln_heads_for_each_group(at->profile, model->cache_heads, at->tokens));
    add(at,
        (cln_work){{CLN_HEADS, .m = groups, .k = model->key_width,
                    .of = {.ratio = ratio, .norms = model->norms_heads}},
                   .heads = model->cache_heads},
        layers);
}

static bool suits_as_state(uint64_t width)
{
    enum { WIDEST_STATE = 256 };
    return width > 0 && width % 4 == 0 && width <= WIDEST_STATE;
}

static void add_the_rest(const pass *at)
{
    const cli_model *model = at->model;
    if (at->like->numerics->is_invariant)
        return;
    if (model->picks && model->experts <= cln_most_experts(at->profile))
        add(at, (cln_work){.job = {CLN_CHOOSING, .m = at->tokens, .k = model->experts}},
            (double)model->layers);
    if (model->recurrent_layers && model->state_heads && model->state_rows >= model->state_heads &&
        suits_as_state(model->state_width))
        add(at,
            (cln_work){
                {CLN_RECURRENCE, .m = model->state_rows, .k = model->state_width,
                 .of = {.corrects = model->corrects, .raw = model->corrects && at->tokens == 1}},
                .heads = model->state_heads},
            (double)model->recurrent_layers);
    if (model->mixing_layers && suits_as_state(model->mixing_width))
        add(at,
            (cln_work){{CLN_TIME_MIX, .m = model->width, .k = model->mixing_width,
                        .of = {.corrects = model->corrects, .has_bonus = model->has_bonus}},
                       .heads = model->width / model->mixing_width},
            (double)model->mixing_layers);
}

static void add_model(cli_workload *workload, const cln_job *like, const cln_profile *profile,
                      const cli_model *model, const cli_arguments *arguments)
{
    for (uint64_t tokens = 1; tokens <= CLI_BATCH_TOKENS; tokens *= CLI_BATCH_TOKENS) {
        const pass at = {workload, like, profile, model, tokens};
        const clinear_tensor *tensor;
        for (size_t i = 0; (tensor = clinear_gguf_at(model->linear.gguf, i)); i++)
            if (!tensor->unusable && cli_wants_type(arguments, clinear_type_get(tensor->type)))
                add_tensor(&at, tensor);
        if (arguments->type_count == 0)
            add_attention(&at), add_the_rest(&at);
    }
}

clinear_status cli_list_work(cli_workload *workload, clinear_context *context,
                             clinear_numerics numerics, const cli_model *model,
                             const cli_arguments *arguments, clinear_error *error)
{
    cln_job like;
    CLI_TRY(cli_first_job(context, numerics, &like, error));
    if (model)
        add_model(workload, &like, &context->profile, model, arguments);
    cln_work named;
    for (size_t i = 0; cli_named_work_at(arguments, i, &named); i++)
        add_work(workload, &like, named, (cli_costs){.token = 1});
    cli_case next;
    for (size_t i = 0; !model && !arguments->works && cli_case_at(arguments, i, &next); i++) {
        const cln_job job = {CLN_PRODUCT, cln_format_of(next.type), next.shape.m, next.shape.n,
                             .k = next.shape.k};
        CLI_TRY(cln_row_bytes(job.format, job.k, &(uint64_t){0}, error));
        add_work(workload, &like, (cln_work){job, .tokens = job.m}, (cli_costs){.token = 1});
    }
    return CLINEAR_OK;
}

/* ---- Without a model ------------------------------------------------------------------------- */

void cli_add_fusions(cli_workload *workload, const cln_job *like, const cln_profile *profile)
{
    enum { WIDTH = 512, EXPERTS = 8, PICKS = 2, PROMPT = 64, PLACES = 1024 };
    const cli_model model = {.picks = PICKS};
    for (uint64_t tokens = 1; tokens <= PROMPT; tokens *= PROMPT) {
        const pass at = {workload, like, profile, &model, tokens};
        cln_job job = cli_job_like(
            (cln_job){CLN_PRODUCT, cln_format_of(CLINEAR_Q4_K), tokens, WIDTH, .k = WIDTH}, like);
        cln_work gated = {job, .ending = &cln_swiglu, .has_gate = true}, weighed = {.job = job};
        add(&at, (cln_work){job, .ending = &cln_two_additions, .sides = {CLN_ONE_ROW, CLN_LIKE_Y}},
            1);
        gated.job.normed = cln_would_norm(&job, profile);
        add(&at, gated, 1);
        gated.job.normed &= tokens == 1;
        route(&at, &gated, EXPERTS), route(&at, &weighed, EXPERTS), weigh(&at, &weighed);
        add(&at, gated, 1), add(&at, weighed, 1);
    }
    for (uint32_t sides = 2; sides <= 3; sides++)
        add(&(pass){workload, like, profile, &model, PLACES},
            (cln_work){.job = {CLN_PRODUCT, cln_format_of(CLINEAR_F16), PLACES, PROMPT,
                               (uint64_t)sides * PROMPT, .x_transposed = true,
                               .window_sides = sides}},
            1);
}
