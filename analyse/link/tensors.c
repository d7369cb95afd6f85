/*
 * Reads the shapes, types and formats that inputs give as text, once for each distinct list.
 *
 * The three texts list the same tensors, parted by semicolons. The shapes "2,3;;4" with the types FLOAT;INT8;BOOL are a
 * FLOAT of 2 by 3, an INT8 without dimensions, and a BOOL of 4.
 */
#include "analyse/base/text_stream.h"
#include "analyse/model/passes.h"

struct lister {
    struct profile *profile;
    struct string_cache words;
    string_id unknown;
};

/* Without the quotes that the vendor's files put around shapes. Its start is NULL if there is no list. */
static struct text_span list_of(const struct lister *lister, string_id text)
{
    struct text_span list = span_of(text_of(lister->profile, text));
    if (text == lister->unknown || !span_length(list))
        return (struct text_span){0};
    while (span_length(list) >= 2 && *list.at == '"' && list.end[-1] == '"')
        list = (struct text_span){list.at + 1, list.end - 1};
    return list;
}

/* Cuts the first item off a list. Behind the last one, the list's start is NULL and its items are empty. */
static struct text_span take_item(struct text_span *list, char separator)
{
    if (!list->at)
        return span_of("");
    const char *end = memchr(list->at, separator, span_length(*list));
    struct text_span item = {list->at, end ? end : list->end};
    list->at = end ? end + 1 : NULL;
    return span_trimmed(item);
}

static string_id take_word(struct lister *lister, struct text_span *list)
{
    struct text_span word = take_item(list, ';');
    return span_length(word) ? string_cache_add(&lister->words, word.at, span_length(word)) : NO_STRING;
}

static void read_dims(struct tensor_dim_table *dims, struct text_span shape, struct tensor_row *tensor)
{
    row_id first = dims->count;
    int64_t elements = 1;
    while (shape.at) {
        struct text_span item = take_item(&shape, ',');
        bool is_open = span_starts_with(item, "-");
        uint64_t size;
        if (!parse_unsigned(item.at + is_open, span_length(item) - is_open, &size) || size > INT64_MAX) {
            dims->count = first;
            return;
        }
        tensor_dim_add(dims, (struct tensor_dim_row){is_open ? -(int64_t)size : (int64_t)size});
        if (is_open || elements == NO_INTEGER || __builtin_mul_overflow(elements, (int64_t)size, &elements))
            elements = NO_INTEGER;
    }
    tensor->first_dim = first;
    tensor->dims = dims->count - first;
    tensor->elements = elements;
}

/* Adds to the list that comes next, and returns how many. */
static uint32_t add_tensors(struct lister *lister, bool is_output, string_id shapes, string_id types, string_id formats)
{
    struct profile *profile = lister->profile;
    struct text_span shape_list = list_of(lister, shapes), type_list = list_of(lister, types);
    struct text_span format_list = list_of(lister, formats);
    row_id first = profile->tensor->count;
    while (shape_list.at || type_list.at) {
        struct tensor_row tensor = {profile->tensor_list->count, is_output, .first_dim = NO_ROW,
                                    .elements = NO_INTEGER};
        tensor.dtype = take_word(lister, &type_list);
        tensor.format = take_word(lister, &format_list);
        read_dims(profile->tensor_dim, take_item(&shape_list, ';'), &tensor);
        tensor_add(profile->tensor, tensor);
    }
    return profile->tensor->count - first;
}

static row_id add_list(struct lister *lister, struct tensors_row texts)
{
    struct profile *profile = lister->profile;
    struct tensor_list_row list = {profile->tensor->count,
                                   .has_dims = strpbrk(text_of(profile, texts.input_shapes), "0123456789") != NULL};
    list.inputs = add_tensors(lister, false, texts.input_shapes, texts.input_types, texts.input_formats);
    list.outputs = add_tensors(lister, true, texts.output_shapes, texts.output_types, texts.output_formats);
    list.first = list.inputs || list.outputs ? list.first : NO_ROW;
    return tensor_list_add(profile->tensor_list, list);
}

static void add_lists_of_ops(struct lister *lister)
{
    struct profile *profile = lister->profile;
    const struct op_table *ops = profile->op;
    struct key_map lists = {.memory = profile->memory};
    table_resize(&profile->op_tensors->any, ops->count);
    fill_with_no_row(profile->op_tensors->list, ops->count);
    for (row_id op = 0; op < ops->count; op++) {
        if (ops->shapes[op] == NO_STRING && ops->types[op] == NO_STRING)
            continue;
        row_id *list = key_map_at(&lists, key_of_pair(ops->shapes[op], ops->types[op]));
        if (*list == NO_ROW)
            *list =
                add_list(lister, (struct tensors_row){.input_shapes = ops->shapes[op], .input_types = ops->types[op]});
        profile->op_tensors->list[op] = *list;
    }
    key_map_free(&lists);
}

void link_tensors(struct profile *profile)
{
    const struct tensors_table *texts = profile->tensors;
    struct lister lister = {profile, string_cache_for(profile->strings), intern(profile, "N/A")};
    for (row_id row = 0; row < texts->count; row++)
        add_list(&lister, (struct tensors_row){.input_shapes = texts->input_shapes[row],
                                               .input_types = texts->input_types[row],
                                               .input_formats = texts->input_formats[row],
                                               .output_shapes = texts->output_shapes[row],
                                               .output_types = texts->output_types[row],
                                               .output_formats = texts->output_formats[row]});
    add_lists_of_ops(&lister);
    string_cache_free(&lister.words);
}
