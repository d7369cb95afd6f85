#include "analyse/input/perf/symbol.h"

/* NULL if the bracket is never closed. */
static const char *behind_brackets(const char *at, const char *end)
{
    for (size_t depth = 0; at < end; at++) {
        depth += *at == '(';
        if (*at == ')' && !--depth)
            return at + 1;
    }
    return NULL;
}

static bool is_java_type(struct text_span text)
{
    if (span_length(text) == 1)
        return strchr("VZBCSIJFDL[", *text.at);
    const char *at = text.at;
    while (at < text.end && !strchr("()<> ", *at))
        at++;
    return at == text.end && (*text.at == 'L' || *text.at == '[');
}

/* Whether only this can follow a function's own arguments. */
static bool ends_signature(struct text_span rest)
{
    static const char *const QUALIFIERS[] = {" const", " volatile", " &&", " &", " noexcept"};
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++)
        rest.at += span_starts_with(rest, QUALIFIERS[i]) ? strlen(QUALIFIERS[i]) : 0;
    return rest.at == rest.end || span_starts_with(rest, " [clone ") || *rest.at == '@' || is_java_type(rest);
}

/*
 * Other brackets are part of the name: (anonymous namespace)::f, K<(Kind)0>::f, f(int)::{lambda()#1}::operator(),
 * http.(*Client).Do. Java's map files cut long signatures short.
 */
static struct text_span without_arguments(struct text_span name)
{
    for (const char *at = name.at; (at = memchr(at, '(', (size_t)(name.end - at)));) {
        struct text_span before = {name.at, at};
        const char *behind = behind_brackets(at, name.end);
        if (!behind)
            return *name.at == 'L' && span_find(before, ";") ? before : name;
        bool is_call_operator = behind == at + 2 && span_ends_with(before, "::operator");
        if (at > name.at && at[-1] != ' ' && !is_call_operator && !span_is(before, "operator") &&
            ends_signature((struct text_span){behind, name.end}))
            return before;
        at = behind;
    }
    return name;
}

static void add_tidied(struct buffer *out, struct text_span name)
{
    char *end = buffer_room(out, span_length(name));
    for (const char *at = name.at; at < name.end; at++)
        if (*at != '"' && *at != '\'')
            *end++ = (char)(*at == ';' ? ':' : *at);
    buffer_commit(out, end);
}

static void add_unknown(struct buffer *out, const struct perf_frame *frame, bool with_address)
{
    const char *slash = memrchr(frame->module.at, '/', span_length(frame->module));
    buffer_add_text(out, "[");
    add_tidied(out, !span_length(frame->module) || span_is(frame->module, "[unknown]")
                        ? span_of("unknown")
                        : (struct text_span){slash ? slash + 1 : frame->module.at, frame->module.end});
    if (with_address) {
        buffer_add_text(out, " <");
        add_tidied(out, frame->address);
        buffer_add_text(out, ">");
    }
    buffer_add_text(out, "]");
}

static bool is_jit_map(struct text_span module)
{
    return span_ends_with(module, ".map") && span_find(module, "/perf-");
}

static const char *mark_of(struct text_span module, struct perf_naming naming)
{
    if (naming.kernel && (span_starts_with(module, "[") || span_ends_with(module, "vmlinux")) &&
        !span_find(module, "unknown"))
        return "_[k]";
    return naming.jit && is_jit_map(module) ? "_[j]" : "";
}

/* Java's agents write inlined calls as outer->inner. C++ and Rust have arrows in their names. */
static const char *next_inlined(struct text_span rest)
{
    const char *arrow = span_find(rest, "->");
    return arrow && arrow > rest.at && arrow[-1] != ' ' &&
                   !span_ends_with((struct text_span){rest.at, arrow}, "operator")
               ? arrow
               : NULL;
}

void perf_name_frame(struct buffer *out, const struct perf_frame *frame, struct perf_naming naming, bool is_java)
{
    if (!span_length(frame->symbol) || span_is(frame->symbol, "[unknown]")) {
        add_unknown(out, frame, naming.addresses);
        buffer_add_text(out, mark_of(frame->module, naming));
        return;
    }
    bool may_be_chain = is_java || is_jit_map(frame->module);
    for (struct text_span rest = frame->symbol; rest.at < rest.end;) {
        bool is_inlined = rest.at != frame->symbol.at;
        const char *arrow = may_be_chain ? next_inlined(rest) : NULL;
        struct text_span name = without_arguments((struct text_span){rest.at, arrow ? arrow : rest.end});
        name.at += is_java && span_starts_with(name, "L") && span_find(name, "/");
        buffer_add_text(out, is_inlined ? ";" : "");
        add_tidied(out, name);
        buffer_add_text(out, !is_inlined ? mark_of(frame->module, naming) : span_ends_with(name, "_[i]") ? "" : "_[i]");
        rest.at = arrow ? arrow + 2 : rest.end;
    }
}
