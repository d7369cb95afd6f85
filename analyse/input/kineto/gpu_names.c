#include "analyse/input/kineto/gpu_names.h"

#include "analyse/base/text_stream.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define ANONYMOUS "(anonymous namespace)::"
/* Shorter ones are types and numbers. */
#define SHORTEST_TELLING_WORD 7

/* The identifier at `at`, without its namespaces. */
static struct text_span unqualified(const char *at)
{
    for (;;) {
        const char *end = at + strspn(at, NAME_LETTERS);
        if (starts_with(at, ANONYMOUS))
            at += strlen(ANONYMOUS);
        else if (starts_with(end, "::"))
            at = end + 2;
        else
            return (struct text_span){at, end};
    }
}

/* A few templates run most of PyTorch's operators, and only an argument tells which. */
static bool is_generic(struct text_span word)
{
    static const char *const WORDS[] = {"elementwise_kernel", "reduce_kernel",  "multi_tensor_apply_kernel",
                                        "gpu_kernel_impl",    "BinaryFunctor",  "UnaryFunctor",
                                        "ReduceOp",           "func_wrapper_t", "ListMetadata",
                                        "BFloat16",           "unsigned"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (span_find(word, WORDS[i]))
            return true;
    return span_is(word, "Kernel") || span_is(word, "Kernel2") || span_is(word, "device_kernel");
}

string_id gpu_kernel_type(const struct profile *profile, const char *name)
{
    struct text_span base = unqualified(name + (starts_with(name, "void ") ? strlen("void ") : 0));
    if (!span_length(base) || (*base.end != '<' && *base.end != '('))
        return intern(profile, name);
    for (const char *at = base.end; *base.end == '<' && is_generic(base) && *at; at++) {
        struct text_span word = unqualified(at);
        if (span_length(word) >= SHORTEST_TELLING_WORD && !is_generic(word))
            return strings_printf(profile->strings, "%.*s<%.*s>", (int)span_length(base), base.at,
                                  (int)span_length(word), word.at);
        at = span_length(word) || word.at > at ? word.end - 1 : at;
    }
    return strings_add(profile->strings, base.at, span_length(base));
}

bool is_collective_kernel(const char *name)
{
    const char *base = unqualified(name + (starts_with(name, "void ") ? strlen("void ") : 0)).at;
    return !strncasecmp(base, "nccl", 4) || !strncasecmp(base, "rccl", 4) || !strncasecmp(base, "msccl", 5);
}

const char *collective_kind(const char *name)
{
    /* What holds another's name comes before it. */
    static const char *const KINDS[][3] = {{"allReduce", "allreduce", "all_reduce"},
                                           {"allGather", "allgather", "all_gather"},
                                           {"reduceScatter", "reducescatter", "reduce_scatter"},
                                           {"alltoall", "alltoall", "all_to_all"},
                                           {"broadcast", "broadcast", "bcast"},
                                           {"batchSendRecv", "sendrecv", "send_recv"},
                                           {"send", "send", "send"},
                                           {"receive", "recv", "receive"},
                                           {"barrier", "barrier", "barrier"},
                                           {"reduce", "reduce", "reduce"},
                                           {"gather", "gather", "gather"},
                                           {"scatter", "scatter", "scatter"}};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (strcasestr(name, KINDS[i][1]) || strcasestr(name, KINDS[i][2]))
            return KINDS[i][0];
    return NULL;
}

uint32_t copy_direction(const char *name)
{
    static const char *const WAYS[][2] = {
        {"HtoH", "HostToHost"}, {"HtoD", "HostToDevice"}, {"DtoH", "DeviceToHost"}, {"DtoD", "DeviceToDevice"}};
    for (uint32_t way = 0; way < COUNT_OF(WAYS); way++)
        if (strcasestr(name, WAYS[way][0]) || strcasestr(name, WAYS[way][1]))
            return way;
    return OTHER_COPY_DIRECTION;
}
