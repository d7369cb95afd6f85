#include "analyse/base/json_trace.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

static struct text_stream stream_of(struct memory *memory, const char *text)
{
    int file = memfd_create("trace", 0);
    CU_ASSERT_EQUAL(write(file, text, strlen(text)), (ssize_t)strlen(text));
    lseek(file, 0, SEEK_SET);
    return text_stream_open(memory, file);
}

/* Each event as "phase name start argument;", and then whether the trace is whole. */
static void check_scan(const char *trace, const char *expected)
{
    struct memory *memory = memory_create(NULL);
    struct buffer out = {.memory = memory}, scratch = {.memory = memory};
    struct text_stream text = stream_of(memory, trace);
    bool is_trace = json_trace_enter(&text);
    for (struct json_event event; is_trace && json_trace_next(&text, &event); buffer_add_text(&out, ";")) {
        if (event.is_unclear)
            continue;
        struct text_span name = json_text(&scratch, event.members[EVENT_NAME]);
        struct text_span argument = json_event_argument(&event, "Stream Id");
        buffer_add(&out, (char[]){event.phase, ' '}, 2);
        buffer_add(&out, name.at, span_length(name));
        buffer_add_text(&out, " ");
        buffer_add_integer(&out, json_event_time(&event, EVENT_START, -1));
        buffer_add_text(&out, " ");
        buffer_add(&out, argument.at, span_length(argument));
    }
    buffer_add_text(&out, !is_trace ? "none" : json_trace_leave(&text) ? "whole" : "cut");
    CU_ASSERT_STRING_EQUAL(buffer_text(&out), expected);
    text_stream_close(&text);
    memory_destroy(memory);
}

#define EVENT "{\"ph\":\"X\",\"name\":\"a\\u00e9\",\"ts\":1.5,\"args\":{\"x\":[{\"Stream Id\":1}],\"Stream Id\":7}}"

TEST(a_trace_is_the_same_in_every_wrapping)
{
    check_scan("[" EVENT "]", "X aé 1500 7;whole");
    check_scan("\xEF\xBB\xBF[\r\n" EVENT ",\r\n]\r\n", "X aé 1500 7;whole");
    check_scan("{\"a\": {\"traceEvents\": []}, \"traceEvents\": [" EVENT "], \"b\": 1}", "X aé 1500 7;whole");
    check_scan("[\n {\n  \"args\" : {\n   \"Stream Id\" : 7\n  },\n  \"ts\" : 15e-1,\n  \"name\" : \"aé\",\n"
               "  \"ph\" : \"X\"\n }\n]",
               "X aé 1500 7;whole");
    check_scan("{\"a\": 1}", "none");
}

TEST(times_since_1970_keep_every_nanosecond)
{
    check_scan("[{\"ph\":\"i\",\"ts\":\"1772442000123456.789\"},{\"ph\":\"i\",\"ts\":1772442000123456.7891},"
               "{\"ph\":\"i\",\"ts\":9999999999999999.999},{\"ph\":\"i\",\"ts\":-2}]",
               "i  1772442000123456789 ;i  1772442000123456789 ;i  -1 ;i  -2000 ;whole");
}

TEST(damage_costs_only_the_event_that_it_hits)
{
    check_scan("[" EVENT ",{\"ph\":\"X\",\"na", "X aé 1500 7;cut");
    check_scan("[{\"ph\":\"X\",\"ts\":1,\"ts\":2}," EVENT "]", ";X aé 1500 7;whole");
    check_scan("[{\"ph\":\"X\",\"name\":\"say \"hi\", twice\",\"ts\":1}]", "X say \"hi\", twice 1000 ;whole");
}

TEST(an_argument_is_found_behind_more_than_are_listed)
{
    struct buffer trace = {.memory = memory_create(NULL)};
    buffer_add_text(&trace, "[{\"ph\":\"X\",\"ts\":0,\"args\":{");
    for (int i = 0; i < 2 * MOST_LISTED_ARGUMENTS; i++)
        buffer_add_text(&trace, "\"other\":1,");
    buffer_add_text(&trace, "\"Stream Id\":7}}]");
    check_scan(buffer_text(&trace), "X  0 7;whole");
    memory_destroy(trace.memory);
}

TEST(the_window_does_not_grow_with_the_trace)
{
    struct buffer trace = {.memory = memory_create(NULL)};
    buffer_add_text(&trace, "[");
    for (int i = 0; i < 50000; i++)
        buffer_add_text(&trace, EVENT ",");
    struct text_stream text = stream_of(trace.memory, buffer_text(&trace));
    int64_t sum = 0;
    CU_ASSERT(json_trace_enter(&text));
    for (struct json_event event; json_trace_next(&text, &event);)
        sum += json_fixed_point(json_event_argument(&event, "Stream Id"), 0, 0);
    CU_ASSERT_EQUAL(sum, 350000);
    CU_ASSERT(text.window.capacity < MIB / 2);
    text_stream_close(&text);
    memory_destroy(trace.memory);
}
