/* torch.profiler stores no stack with an operator: it is the Python frames around it in time. */
#include "analyse/input/kineto/stacks.h"
#include "analyse/model/code_place.h"
#include "analyse/model/sort.h"
#include "schemas/limits.h"

#define MODULE_PREFIX "nn.Module: "

/* A distinct chain of frame names. Its texts are made when an operator first needs them. */
struct chain {
    uint32_t outer; /* NO_ID at the root */
    string_id name, stack, modules;
};

struct open_frame {
    int64_t end;
    uint32_t chain;
};

struct namer {
    struct profile *profile;
    const struct key_map *caller_lines;
    struct key_map numbers, running_names;
    struct chain *chains;
    size_t chain_capacity;
    struct open_frame open[DEEPEST_STACK];
    size_t depth;
    struct buffer text;
};

static void close_frames(struct namer *namer, int64_t time)
{
    while (namer->depth && namer->open[namer->depth - 1].end <= time)
        namer->depth--;
}

static uint32_t chain_below(struct namer *namer, uint32_t outer, string_id name)
{
    size_t known = namer->numbers.count;
    uint32_t chain = key_map_number(&namer->numbers, key_of_pair(outer, name));
    namer->chains = memory_grow(namer->profile->memory, namer->chains, &namer->chain_capacity, (size_t)chain + 1,
                                sizeof(struct chain));
    if (chain == known)
        namer->chains[chain] = (struct chain){outer, name, NO_STRING, NO_STRING};
    return chain;
}

/* The same chain, while its innermost frame runs that line. */
static uint32_t chain_at_line(struct namer *namer, uint32_t chain, uint32_t line)
{
    string_id name = namer->chains[chain].name, *running = key_map_at(&namer->running_names, key_of_pair(name, line));
    struct code_place place;
    if (*running == KEY_ABSENT)
        *running = read_code_place(text_of(namer->profile, name), &place)
                       ? strings_printf(namer->profile->strings, "%.*s(%u): %s", (int)span_length(place.file),
                                        place.file.at, line, place.function.at)
                       : name;
    return chain_below(namer, namer->chains[chain].outer, *running);
}

static void open_frame(struct namer *namer, row_id frame)
{
    const struct frame_table *frames = namer->profile->frame;
    close_frames(namer, frames->start[frame]);
    if (namer->depth == DEEPEST_STACK)
        return;
    uint32_t outer = namer->depth ? namer->open[namer->depth - 1].chain : NO_ID;
    uint32_t line = key_map_get(namer->caller_lines, (uint64_t)frames->start[frame]);
    if (outer != NO_ID && line != KEY_ABSENT)
        outer = chain_at_line(namer, outer, line);
    namer->open[namer->depth++] =
        (struct open_frame){frames->end[frame], chain_below(namer, outer, frames->name[frame])};
}

static const char *name_at_depth(const struct namer *namer, size_t depth)
{
    return text_of(namer->profile, namer->chains[namer->open[depth].chain].name);
}

static string_id finish_text(struct namer *namer)
{
    struct buffer *text = &namer->text;
    string_id id = text->length ? strings_add(namer->profile->strings, text->bytes, text->length) : NO_STRING;
    text->length = 0;
    return id;
}

static const struct chain *innermost_chain(struct namer *namer)
{
    struct chain *chain = &namer->chains[namer->open[namer->depth - 1].chain];
    if (chain->stack != NO_STRING)
        return chain;
    for (uint32_t link = (uint32_t)(chain - namer->chains); link != NO_ID; link = namer->chains[link].outer) {
        buffer_add_text(&namer->text, text_of(namer->profile, namer->chains[link].name));
        buffer_add_text(&namer->text, namer->chains[link].outer != NO_ID ? ";\r\n" : "");
    }
    chain->stack = finish_text(namer);
    for (size_t depth = 0; depth < namer->depth; depth++) {
        if (!starts_with(name_at_depth(namer, depth), MODULE_PREFIX))
            continue;
        buffer_add_text(&namer->text, namer->text.length ? ";" : "");
        buffer_add_text(&namer->text, name_at_depth(namer, depth) + strlen(MODULE_PREFIX));
    }
    chain->modules = finish_text(namer);
    return chain;
}

static uint64_t outer_first(const void *context, row_id frame)
{
    return ~(uint64_t)((const struct frame_table *)context)->end[frame];
}

/* A range that a `with` block opens outlives the frames that opened it, and belongs to the first that holds it all. */
static void name_op(struct namer *namer, row_id op)
{
    struct op_table *ops = namer->profile->op;
    close_frames(namer, ops->start[op]);
    size_t depth = namer->depth;
    close_frames(namer, ops->end[op] - 1);
    if (namer->depth) {
        const struct chain *chain = innermost_chain(namer);
        ops->stack[op] = chain->stack;
        ops->modules[op] = chain->modules;
    }
    namer->depth = depth;
}

void name_stacks_of_ops(struct profile *profile, const struct key_map *caller_lines)
{
    struct memory *memory = profile->memory;
    const struct frame_table *frames = profile->frame;
    const struct op_table *ops = profile->op;
    if (!frames->count)
        return;
    row_id *frame_order = rows_by_integer(memory, frames->start, frames->count),
           *op_order = rows_in_order(memory, ops->count);
    sort_ties(memory, frame_order, frames->count, frames->start, outer_first, frames);
    sort_rows_by_id(memory, frame_order, frames->count, frames->thread);
    sort_rows_by_id(memory, op_order, ops->count, ops->thread);

    struct namer namer = {profile, caller_lines, .numbers = {.memory = memory}, .running_names = {.memory = memory},
                          .text = {.memory = memory}};
    for (size_t i = 0, next = 0; i < ops->count; i++) {
        row_id op = op_order[i];
        if (i && ops->thread[op] != ops->thread[op_order[i - 1]])
            namer.depth = 0;
        while (next < frames->count && frames->thread[frame_order[next]] < ops->thread[op])
            next++;
        for (; next < frames->count && frames->thread[frame_order[next]] == ops->thread[op] &&
               frames->start[frame_order[next]] <= ops->start[op];
             next++)
            open_frame(&namer, frame_order[next]);
        name_op(&namer, op);
    }
    key_map_free(&namer.numbers);
    key_map_free(&namer.running_names);
    buffer_free(&namer.text);
    memory_free(memory, namer.chains);
    memory_free(memory, frame_order);
    memory_free(memory, op_order);
}
