/*
 * The shapes do not say which operands are transposed, so a product is the reading of them that fits its output. With
 * the inputs 4096,151936 and 4096,1024 and the output 151936,1024, K can only be 4096. A layout of blocks pads its
 * sides to whole blocks; where another operand has the true length, that counts.
 */
#include "analyse/kernels/formulas.h"

#include "analyse/kernels/operands.h"
#include "analyse/rank/work_names.h"

/* Of a block of FRACTAL_NZ. */
#define BLOCK_ROWS 16
/* A mask of this size stands for a causal one of any size. */
#define COMPRESSED_MASK 2048
/* A dimension of attention that is longer than this counts no heads. */
#define MOST_HEADS 128
/* The backward pass of attention has five products for the two of the forward pass, one being the scores again. */
#define BACKWARD_ATTENTION 2.5

static const struct task_work_row NO_WORK = {NO_REAL, NO_REAL, .source = COUNT_NONE};

struct side {
    double length, block; /* the true length is less than a block shorter */
};

struct matrix {
    struct side sides[2];
    double batch;
};

static bool is_in_blocks(struct operand operand)
{
    return operand.dims >= 4 && strstr(operand.format, "FRACTAL_NZ") && inner_size(operand, 0) <= 64 &&
           (inner_size(operand, 1) == BLOCK_ROWS || operand.dims == 4);
}

/*
 * FRACTAL_NZ ends in: blocks across, blocks down, and a block's rows and columns. ATB's kernels give it as: batch,
 * blocks across, all rows, and a block's columns.
 */
static struct matrix matrix_of(struct operand operand)
{
    double rows = inner_size(operand, 1), columns = inner_size(operand, 0);
    struct matrix matrix = {{{rows, 1}, {columns, 1}}, 1};
    if (is_in_blocks(operand)) {
        bool has_all_rows = rows != BLOCK_ROWS;
        matrix.sides[0] = (struct side){has_all_rows ? rows : rows * inner_size(operand, 2), BLOCK_ROWS};
        matrix.sides[1] = (struct side){columns * inner_size(operand, has_all_rows ? 2 : 3), columns};
    }
    matrix.batch = operand.elements / matrix.sides[0].length / matrix.sides[1].length;
    return matrix;
}

/* The length that both may have, or 0. */
static double common_length(struct side a, struct side b)
{
    double length = MIN(a.length, b.length);
    return a.length - length < a.block && b.length - length < b.block ? length : 0;
}

static double fit_product(struct matrix a, struct matrix b, struct matrix c)
{
    for (unsigned turn = 0; turn < 4; turn++) {
        unsigned a_rows = turn >> 1, b_rows = turn & 1;
        double product = common_length(a.sides[a_rows], c.sides[0]) * common_length(a.sides[!a_rows], b.sides[b_rows]) *
                         common_length(b.sides[!b_rows], c.sides[1]);
        if (product > 0)
            return 2 * c.batch * product;
    }
    return 0;
}

/* Where rows are regrouped or gathered, or the weight is packed, K is still the first input's inner dimension. */
static double product_flops(struct operand a, struct operand b, struct operand c)
{
    struct matrix right = matrix_of(b);
    double fitted = fit_product(matrix_of(a), right, matrix_of(c)), k = inner_size(a, 0);
    if (fitted > 0 || is_in_blocks(a) || is_in_blocks(c) || (k != right.sides[0].length && k != right.sides[1].length))
        return fitted;
    return 2 * c.elements * k;
}

/*
 * Each row meets one group's matrix; in the gradient of the weights, the groups divide K. The rows may be a list of
 * tensors, and then the results are one too.
 */
static double grouped_flops(const struct profile *profile, struct text_span type, row_id list)
{
    struct operand x = input_with_dims(profile, list, 2, 0), y = output_of(profile, list, 0);
    uint32_t parts = 1;
    for (uint32_t i = 1; i < profile->tensor_list->outputs[list]; i++)
        parts += output_of(profile, list, i).dims > 1 && inner_size(output_of(profile, list, i), 0) == inner_size(y, 0);
    struct operand second = input_with_dims(profile, list, 2, parts);
    struct matrix weight = matrix_of(second), result = matrix_of(y);
    if (has_any_word(type, "MatmulAdd"))
        return inner_size(x, 1) == inner_size(second, 1) ? 2 * x.elements * inner_size(second, 0) : 0;
    if (result.batch > 1 && weight.batch == 1 && x.dims == 2)
        return fit_product(matrix_of(x), weight, result) / result.batch;
    double k = matrix_of(x).sides[1].length, elements = 0;
    if (k != weight.sides[0].length && k != weight.sides[1].length)
        return 0;
    for (uint32_t part = 0; part < parts; part++)
        elements += input_with_dims(profile, list, 2, part).elements;
    /* A fused activation halves the output, and a packed weight is narrower than it. */
    return 2 * elements * MAX(weight.sides[0].length * weight.sides[1].length / k, result.sides[1].length);
}

static struct task_work_row counted(double flops, struct operand multiplied, bool is_estimate)
{
    struct task_work_row work = NO_WORK;
    work.multiplies = true;
    work.precision = precision_of(multiplied.dtype);
    if (flops > 0 && isfinite(flops)) {
        work.flops = flops;
        work.source = is_estimate ? COUNT_ESTIMATE : COUNT_SHAPES;
    }
    return work;
}

bool is_grouped_product(struct text_span type)
{
    return has_any_word(type, "GroupedMatmul grouped_matmul GroupedGemm grouped_gemm");
}

static struct task_work_row count_product(const struct profile *profile, struct text_span type, row_id list)
{
    struct operand a = input_with_dims(profile, list, 2, 0), b = input_with_dims(profile, list, 2, 1);
    struct operand c = output_of(profile, list, 0);
    if (!b.dims || c.dims < 2 || has_any_word(type, "alltoall"))
        return counted(0, a, false);
    if (is_grouped_product(type))
        return counted(grouped_flops(profile, type, list), a, true);
    /* Its output is this rank's share of the rows. */
    if (has_any_word(type, "reducescatter"))
        return counted(2 * a.elements * inner_size(c, 0), a, false);
    return counted(product_flops(a, b, c), a, false);
}

bool is_convolution(const char *type)
{
    return has_any_word(span_of(type), "conv2d conv3d ^deconvolution");
}

/* The side of a convolution whose places each meet the whole weight. */
static struct operand dense_side(const struct profile *profile, const char *type, row_id list)
{
    if (has_any_word(span_of(type), "backprop"))
        return input_with_dims(profile, list, 4, 1);
    return has_any_word(span_of(type), "transpose deconv") ? input_with_dims(profile, list, 4, 0)
                                                           : output_of(profile, list, 0);
}

double places_of_convolution(const struct profile *profile, const char *type, row_id list)
{
    struct operand side = dense_side(profile, type, list);
    if (side.dims < 4)
        return 0;
    if (ends_with(side.format, "C1HWC0"))
        return side.elements / inner_size(side, 3) / inner_size(side, 0);
    return side.elements / (ends_with(side.format, "HWC") ? inner_size(side, 0) : (double)side.sizes[1]);
}

static struct task_work_row count_convolution(const struct profile *profile, const char *type, row_id list)
{
    struct operand weight = has_any_word(span_of(type), "backpropfilter")
                                ? output_of(profile, list, 0)
                                : input_with_dims(profile, list, 4, !has_any_word(span_of(type), "backpropinput"));
    return counted(2 * places_of_convolution(profile, type, list) * weight.elements,
                   input_with_dims(profile, list, 4, 0), strstr(weight.format, "FRACTAL"));
}

double weight_of_operator(const struct profile *profile, const char *name, row_id list)
{
    if (!has_any_word(span_of(name), "::convolution$ ::_convolution$ ::convolution_backward$"))
        return 0;
    return input_of(profile, list, ends_with(name, "backward") ? 2 : 1).elements;
}

/* Batch, heads, queries, 8; without dimensions if the kernel has none. */
static struct operand softmax_statistics(const struct profile *profile, row_id list)
{
    struct operand statistics = output_of(profile, list, 0);
    for (uint32_t i = 1; i < profile->tensor_list->outputs[list] && inner_size(statistics, 0) != 8; i++)
        statistics = output_of(profile, list, i);
    for (uint32_t i = 3; i < profile->tensor_list->inputs[list] && inner_size(statistics, 0) != 8; i++)
        statistics = input_of(profile, list, i);
    return inner_size(statistics, 0) == 8 ? statistics : (struct operand){0};
}

/* Without statistics, the longer of the two before the last is taken: a third is the batch. */
static uint32_t sequence_dim(struct operand query, struct operand key, struct operand statistics)
{
    if (statistics.dims && statistics.dims != 4)
        return 0;
    uint32_t best = 0;
    for (uint32_t dim = 1; dim < (statistics.dims ? query.dims : 3); dim++)
        if ((!statistics.dims || inner_size(query, dim) == inner_size(statistics, 1)) &&
            (!best || inner_size(key, dim) > inner_size(key, best)))
            best = dim;
    return best;
}

enum mask { MASK_NONE, MASK_OF_ANY_PATTERN, MASK_CAUSAL };

/* A gradient or a result may be as large as the scores too, but then it is also as large as the queries. */
static enum mask mask_of(const struct profile *profile, row_id list, double queries, double keys)
{
    enum mask found = MASK_NONE;
    for (uint32_t i = 3; i < profile->tensor_list->inputs[list]; i++) {
        struct operand mask = input_of(profile, list, i);
        bool fits_scores = mask.dims >= 2 && inner_size(mask, 1) == queries && inner_size(mask, 0) == keys;
        if (inner_size(mask, 0) == COMPRESSED_MASK && inner_size(mask, 1) == COMPRESSED_MASK &&
            mask.elements == COMPRESSED_MASK * COMPRESSED_MASK && (mask.dims == 2 || !fits_scores))
            return MASK_CAUSAL;
        if (fits_scores && (element_bytes(mask.dtype) == 1 || mask.elements != input_of(profile, list, 0).elements))
            found = MASK_OF_ANY_PATTERN;
    }
    return found;
}

/* Packed sequences and a cache of keys hide their lengths, so they have no count. */
static struct task_work_row count_attention(const struct profile *profile, struct text_span type, row_id list)
{
    struct operand query = input_of(profile, list, 0), key = input_of(profile, list, 1);
    struct operand value = input_of(profile, list, 2);
    bool trains = has_any_word(type, "^FlashAttentionScore");
    if (query.dims < 3 || key.dims != query.dims || value.dims != key.dims ||
        (!trains && (query.dims != 4 || !has_any_word(type, "^PromptFlash ^FusedInferAttention"))))
        return counted(0, query, false);
    struct operand statistics = trains ? softmax_statistics(profile, list) : (struct operand){0};
    uint32_t dim = sequence_dim(query, key, statistics);
    double queries = inner_size(query, dim), keys = inner_size(key, dim);
    if (!dim || (!trains && (queries != keys || query.sizes[0] != key.sizes[0])))
        return counted(0, query, false);
    enum mask mask = mask_of(profile, list, queries, keys);
    bool is_backward = has_any_word(type, "grad");
    /* The heads may be more than the queries. With keys of fewer heads, or a mask, the shapes tell them apart. */
    if (!statistics.dims && keys <= MOST_HEADS && mask != MASK_OF_ANY_PATTERN &&
        inner_size(query, 3 - dim) <= inner_size(key, 3 - dim) && inner_size(key, 3 - dim) != keys)
        return counted(0, query, false);
    double seen = mask != MASK_CAUSAL ? keys : keys >= queries ? keys - queries / 2 : keys * keys / queries / 2;
    struct task_work_row work = counted(2 * query.elements * seen * (1 + value.elements / key.elements) *
                                            (is_backward ? BACKWARD_ATTENTION : 1),
                                        query, mask != MASK_NONE);
    work.repeats_scores = is_backward;
    return work;
}

static double bytes_of(struct operand operand)
{
    return !operand.dims ? 0 : element_bytes(operand.dtype) ? operand.elements * element_bytes(operand.dtype) : NO_REAL;
}

static double bytes_in(const struct profile *profile, row_id list, bool of_outputs)
{
    double bytes = 0;
    for (uint32_t i = 0; i < (of_outputs ? profile->tensor_list->outputs : profile->tensor_list->inputs)[list]; i++)
        bytes += bytes_of((of_outputs ? output_of : input_of)(profile, list, i));
    return bytes;
}

/* Of the weights and scales of a grouped product: 8 rows reach no more than 8 of 256 experts. */
static double bytes_of_idle_groups(const struct profile *profile, row_id list)
{
    struct operand x = input_with_dims(profile, list, 2, 0), weight = input_with_dims(profile, list, 2, 1);
    double groups = matrix_of(weight).batch, rows = matrix_of(x).sides[0].length * matrix_of(x).batch, bytes = 0;
    for (uint32_t i = 1; rows < groups && i < profile->tensor_list->inputs[list]; i++) {
        struct operand input = input_of(profile, list, i);
        bytes += input.dims > 1 && (double)input.sizes[0] == groups ? bytes_of(input) * (groups - rows) / groups : 0;
    }
    return bytes;
}

/* Most kernels read all of their inputs and write all of their outputs. */
static double count_bytes(const struct profile *profile, struct text_span type, row_id list)
{
    if (list == NO_ROW || has_any_word(type, "scatter$ ^scatter ^indexput inplaceindex ^viewcopy cache ^MoeDistribute"))
        return NO_REAL;
    double written = bytes_in(profile, list, true), bytes = written;
    if (has_any_word(type,
                     "^gather ^index$ ^embedding$ ^slice ^stridedslice$ ^stridedsliced$ ^stridedslicev ^asstrided"))
        bytes += written;
    else if (!has_any_word(type, "^zeroslike ^oneslike ^fill"))
        bytes += bytes_in(profile, list, false);
    if (is_grouped_product(type))
        bytes -= bytes_of_idle_groups(profile, list);
    return bytes > 0 ? bytes : NO_REAL;
}

struct task_work_row work_of_kernel(const struct profile *profile, const char *type, row_id list)
{
    struct text_span name = span_of(type);
    struct task_work_row work = NO_WORK;
    bool attends = has_any_word(name, "attention attn flash_fwd flash_bwd fmha ^mla RingMla LightningIndexer") &&
                   !has_any_word(name, "update softmax") &&
                   (!has_any_word(name, "mask") || has_any_word(name, "PagedAttention FlashAttention"));
    /* A whole layer of experts has no formula, and reads only the weights of those that are chosen. */
    if (has_any_word(name, "^FFN$ DispatchFFN DispatchGmm"))
        return counted(0, input_of(profile, list, 0), false);
    if (attends)
        work = count_attention(profile, name, list);
    else if (is_convolution(type))
        work = count_convolution(profile, type, list);
    else if (has_any_word(name, "matmul gemm gemv nvjet cutlass xmma ^Cijk_ convol fprop dgrad_ wgrad scudnn"))
        work = count_product(profile, name, list);
    /* A cache of keys is an input as a whole, of which a call reads a part. */
    if (!(attends && work.source == COUNT_NONE))
        work.bytes = count_bytes(profile, name, list);
    return work;
}

/* The leading dimensions of the two are broadcast against each other. */
static double batch_of(struct operand a, struct operand b)
{
    double batch = 1;
    for (uint32_t dim = 2; dim < MAX(a.dims, b.dims); dim++)
        batch *= MAX(inner_size(a, dim), inner_size(b, dim));
    return batch;
}

struct task_work_row work_of_operator(const struct profile *profile, const char *name, row_id list)
{
    struct text_span text = span_of(name);
    bool adds = has_any_word(text, "^aten::addmm$ ^aten::baddbmm$ ^aten::_addmm_activation$");
    bool is_linear = text_equal(name, "aten::linear");
    if (!adds && !is_linear &&
        !has_any_word(text, "^aten::mm$ ^aten::bmm$ ^aten::matmul$ ^aten::_int_mm$ ^aten::_scaled_mm$"))
        return NO_WORK;
    struct operand a = input_of(profile, list, adds), b = input_of(profile, list, adds + 1);
    if (a.dims < 2 || b.dims < 2 || inner_size(a, 0) != inner_size(b, !is_linear))
        return NO_WORK;
    double results = batch_of(a, b) * inner_size(a, 1) * inner_size(b, is_linear);
    struct task_work_row work = counted(2 * results * inner_size(a, 0), a, false);
    work.bytes = element_bytes(a.dtype) ? (a.elements + b.elements + results) * element_bytes(a.dtype) : NO_REAL;
    return work;
}
