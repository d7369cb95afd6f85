/*
 * What runs below an operator differs between platforms, but what the program called does not. So work is named after
 * the outermost operator around it, and that of the backward pass after the forward operator of its sequence number:
 *
 *     GPU   aten::linear > aten::matmul > aten::mm       MmBackward0 > aten::mm
 *     NPU   aten::linear > aten::matmul > aclnnMatmul    MatmulBackward0 > aten::matmul_backward > aclnnMatmul
 *           linear                                       linear (backward)
 *
 * Where a port calls another operator for the same purpose, such as npu::npu_rms_norm for aten::rms_norm, the names
 * meet once namespaces and the platforms' prefixes are dropped, or else in a table.
 */
#include "analyse/rank/work_names.h"

#include "analyse/base/text_stream.h"
#include "analyse/rank/accounting.h"

#define BACKWARD " (backward)"
#define MODULES_NAMED 3

bool has_any_word(struct text_span text, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        bool begins = *words == '^', ends = words[length - 1] == '$';
        size_t letters = length - begins - ends;
        for (size_t at = 0; at + letters <= span_length(text) && !(begins && at); at++)
            if ((!ends || at + letters == span_length(text)) && !strncasecmp(text.at + at, words + begins, letters))
                return true;
    }
    return false;
}

#define ATTENTION "attention flash_attn flashattn flash2attn xformers_flash fmha sdpa"

static const char *const ALIASES[][2] = {
    {"attention", ATTENTION},       {"matmul", "^mm$ ^bmm$"},
    {"linear", "^addmm$"},          {"convolution", "^conv1d$ ^conv2d$ ^conv3d$ ^conv_transpose ^convolution"},
    {"rms_norm", "^rmsnorm"},       {"layer_norm", "^layernorm"},
    {"dropout", "^dropout"},        {"embedding", "^embedding_dense$"},
    {"rotary_embedding", "rotary"}, {"adamw", "^apply_adam_w$"},
    {"adam", "^apply_adam$"},       {"to", "^dtype_cast$ ^to_copy$ ^type_as$"},
};

static struct text_span bare_name(const char *name)
{
    static const char *const PREFIXES[] = {"_", "npu_", "fused_", "native_", "cudnn_", "miopen_"};
    static const char *const SUFFIXES[] = {"_", "_backward", "_grad", "_forward"};
    struct text_span bare = span_of(strstr(name, "::") + 2);
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        bare.at += span_starts_with(bare, PREFIXES[i]) ? strlen(PREFIXES[i]) : 0;
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        bare.end -= span_ends_with(bare, SUFFIXES[i]) ? strlen(SUFFIXES[i]) : 0;
    return span_length(bare) ? bare : span_of(name);
}

/* NO_STRING for a range that is no operator of PyTorch's dispatcher: the user's, autograd's or CANN's. */
static string_id neutral_name(const struct profile *profile, const char *name, bool is_backward)
{
    if (*name < 'a' || !strstr(name, "::") || strpbrk(name, " #<.") || starts_with(name, "torch::") ||
        starts_with(name, "autograd::"))
        return NO_STRING;
    struct text_span bare = bare_name(name);
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (has_any_word(bare, ALIASES[i][1])) {
            bare = span_of(ALIASES[i][0]);
            break;
        }
    is_backward |= has_any_word(span_of(name), "_backward _grad$");
    return strings_printf(profile->strings, "%.*s%s", (int)span_length(bare), bare.at, is_backward ? BACKWARD : "");
}

bool is_wrapper_module(const char *type)
{
    return has_any_word(span_of(type), "DataParallel$ ^OptimizedModule$ ^Float16Module$ ^CheckpointWrapper$");
}

string_id *name_module_classes(const struct profile *profile)
{
    const struct module_table *modules = profile->module;
    string_id *names = ALLOCATE(profile->memory, string_id, modules->count);
    row_id *shown = ALLOCATE(profile->memory, row_id, modules->count); /* itself, or the nearest around a wrapper */
    for (row_id module = 0; module < modules->count; module++) {
        row_id parent = modules->parent[module];
        shown[module] = !is_wrapper_module(text_of(profile, modules->type[module])) ? module
                        : parent == NO_ROW                                          ? NO_ROW
                                                                                    : shown[parent];
        row_id part = shown[module];
        for (size_t i = 0; i < MODULES_NAMED && part != NO_ROW; i++) {
            names[module] = strings_printf(profile->strings, "%s%s%s", text_of(profile, modules->type[part]),
                                           i ? "/" : "", text_of(profile, names[module]));
            part = modules->parent[part] == NO_ROW ? NO_ROW : shown[modules->parent[part]];
        }
    }
    memory_free(profile->memory, shown);
    return names;
}

struct namer {
    const struct profile *profile;
    struct work_origin *origins;
    struct key_map forward_ops;    /* by sequence number */
    struct key_map calls;          /* by an operator's name, and whether it runs in the backward pass */
    struct key_map backward_calls; /* by the forward one */
};

static string_id backward_call_of(struct namer *namer, string_id forward)
{
    const char *text = text_of(namer->profile, forward);
    string_id *call = key_map_at(&namer->backward_calls, forward);
    if (*call == KEY_ABSENT)
        *call = forward == NO_STRING || ends_with(text, BACKWARD)
                    ? forward
                    : strings_printf(namer->profile->strings, "%s" BACKWARD, text);
    return *call;
}

static struct work_origin origin_of(struct namer *namer, row_id op)
{
    const struct profile *profile = namer->profile;
    const struct op_table *ops = profile->op;
    row_id parent = profile->op_node->parent[op];
    struct work_origin origin = parent == NO_ROW ? (struct work_origin){0} : namer->origins[parent];
    if (ops->forward_thread[op]) {
        row_id forward = key_map_get(&namer->forward_ops, (uint64_t)ops->sequence[op]);
        origin.is_backward = true;
        if (forward < op)
            origin = (struct work_origin){backward_call_of(namer, namer->origins[forward].call), true};
    }
    if (origin.call != NO_STRING)
        return origin;
    string_id *call = key_map_at(&namer->calls, key_of_pair(ops->name[op], origin.is_backward));
    if (*call == KEY_ABSENT)
        *call = neutral_name(profile, text_of(profile, ops->name[op]), origin.is_backward);
    origin.call = *call;
    return origin;
}

struct work_origin *find_work_origins(const struct profile *profile)
{
    const struct key_map empty = {.memory = profile->memory};
    struct namer namer = {profile, ALLOCATE(profile->memory, struct work_origin, profile->op->count), empty, empty,
                          empty};
    for (row_id link = 0; link < profile->backward_link->count; link++) {
        row_id forward = profile->backward_link->forward[link];
        *key_map_at(&namer.forward_ops, (uint64_t)profile->op->sequence[forward]) = forward;
    }
    for (row_id op = 0; op < profile->op->count; op++)
        namer.origins[op] = origin_of(&namer, op);
    key_map_free(&namer.forward_ops);
    key_map_free(&namer.calls);
    key_map_free(&namer.backward_calls);
    return namer.origins;
}

/* The first that fits the operator counts, and failing that, the first that fits the kernel. */
static const struct work_class {
    const char *name, *calls, *kernels;
} CLASSES[] = {
    {"attention", ATTENTION, ATTENTION " flash_fwd flash_bwd attn_fwd attn_bwd flashinfer ^mla"},
    {"convolutions", "^convolution$",
     "conv1d conv2d conv3d convol _conv_ fprop _dgrad ^dgrad _wgrad ^wgrad scudnn winograd"},
    {"matrix products", "matmul ^linear$ ^baddbmm$ ^scaled_mm$ ^grouped_mm$ ^int_mm$ gemm ^mv$ ^addmv$",
     "matmul gemm gemv cutlass nvjet xmma ^Cijk_ splitKreduce triton_tem"},
    {"normalisation", "layer_norm rms_norm batch_norm group_norm instance_norm",
     "layernorm layer_norm rmsnorm rms_norm batchnorm batch_norm groupnorm group_norm instancenorm ^bn_ ^BNTraining "
     "^BNInfer"},
    {"optimiser and other multi-tensor updates", "^adam ^sgd$ ^foreach_", "adam foreach multi_tensor_apply"},
};

const char *class_of_work(const char *call, const char *kernel_type)
{
    struct text_span called = span_of(call), kernel = span_of(kernel_type);
    called.end -= span_ends_with(called, BACKWARD) ? strlen(BACKWARD) : 0;
    if (is_fused_with_collective(kernel_type))
        return "compute fused with communication";
    if (has_any_word(kernel, "^TransData ^Transpose ^Cast$ ^TensorMove nchwToNhwc nhwcToNchw copy_kernel"))
        return "casts and layout changes";
    for (const struct work_class *kind = CLASSES; kind < CLASSES + COUNT_OF(CLASSES); kind++)
        if (has_any_word(called, kind->calls))
            return kind->name;
    for (const struct work_class *kind = CLASSES; kind < CLASSES + COUNT_OF(CLASSES); kind++)
        if (has_any_word(kernel, kind->kernels))
            return kind->name;
    return "other vector work";
}
