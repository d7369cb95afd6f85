#include "analyse/base/buffer.h"
#include "export/flame/flamegraph.h"
#include "tests/unit/unit.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>

#define STACK(text, weight)               \
    {                                     \
        text, sizeof(text) - 1, weight, 0 \
    }
/* The frame whose hover text starts so. */
#define FRAME(hover) "//*[@data-at][starts-with(*[1], '" hover "')]"

static bool collect(void *context, const char *bytes, size_t length)
{
    buffer_add(context, bytes, length);
    return true;
}

static struct buffer draw(const struct flame_stack *stacks, size_t count)
{
    struct buffer svg = {.memory = memory_create(NULL)};
    const struct flamegraph graph = {"<b> & \x1b", "us", stacks, count, 0};
    CU_ASSERT(flamegraph_write(svg.memory, &graph, collect, &svg));
    return svg;
}

static void check_query(const struct buffer *svg, const char *query, const char *expected)
{
    xmlDocPtr document = xmlReadMemory(svg->bytes, (int)svg->length, NULL, NULL, XML_PARSE_NONET);
    CU_ASSERT_PTR_NOT_NULL_FATAL(document);
    xmlXPathContextPtr context = xmlXPathNewContext(document);
    xmlXPathObjectPtr result = xmlXPathEvalExpression(BAD_CAST query, context);
    xmlChar *text = xmlXPathCastToString(result);
    CU_ASSERT_STRING_EQUAL(text, expected);
    xmlFree(text);
    xmlXPathFreeObject(result);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
}

TEST(stacks_merge_and_callees_stand_in_order_of_name)
{
    const struct flame_stack stacks[] = {STACK("main;write", 10), STACK("main;read;parse", 20), STACK("main", 40),
                                         STACK("main;read;parse", 30), STACK("never", 0)};
    struct buffer svg = draw(stacks, COUNT_OF(stacks));
    check_query(&svg, "count(//*[@data-at])", "5");
    check_query(&svg, FRAME("parse") "/*[1]", "parse (50 us, 50.000%)");
    check_query(&svg, FRAME("main (100 us") "/@width", "100.0000%");
    check_query(&svg, FRAME("read") "/@x", "0.0000%");
    check_query(&svg, FRAME("write") "/@x", "50.0000%");
    check_query(&svg, FRAME("parse") "/@y < " FRAME("read") "/@y", "true");

    const struct flame_stack reversed[] = {stacks[4], stacks[3], stacks[2], stacks[1], stacks[0]};
    struct buffer same = draw(reversed, COUNT_OF(reversed));
    CU_ASSERT_STRING_EQUAL(buffer_text(&same), buffer_text(&svg));
    memory_destroy(svg.memory);
    memory_destroy(same.memory);
}

TEST(a_python_frame_is_labelled_by_its_function)
{
    const struct flame_stack stack = STACK("/opt/model/gpt.py(141): forward", 1);
    struct buffer svg = draw(&stack, 1);
    check_query(&svg, FRAME("/opt/model/gpt.py(141): forward (1") "/*[3]", "forward gpt.py(141)");
    memory_destroy(svg.memory);
}

TEST(a_name_keeps_its_colour)
{
    const struct flame_stack stacks[] = {STACK("a;step", 1), STACK("b;c;step", 2)};
    struct buffer svg = draw(stacks, COUNT_OF(stacks));
    check_query(&svg, FRAME("step (1") "/*/@fill = " FRAME("step (2") "/*/@fill", "true");
    check_query(&svg, FRAME("a (") "/*/@fill = " FRAME("b (") "/*/@fill", "false");
    memory_destroy(svg.memory);
}

TEST(any_bytes_in_a_name_stay_text)
{
    const struct flame_stack stacks[] = {STACK("1</svg><script>]]>&\";2\0\x01\n\xFF\xEF\xBF\xBF算", 1)};
    struct buffer svg = draw(stacks, COUNT_OF(stacks));
    check_query(&svg, FRAME("1") "/*[3]", "1</svg><script>]]>&\"");
    check_query(&svg, FRAME("2") "/*[3]", "2\uFFFD\\x01\\x0a\uFFFD\uFFFD算");
    check_query(&svg, "//*[@id='heading']", "<b> & \\x1b");
    check_query(&svg, "count(//*[local-name()='script'])", "1");
    memory_destroy(svg.memory);
}

TEST(slivers_are_left_out_and_huge_weights_do_not_wrap)
{
    const struct flame_stack stacks[] = {STACK("a;sliver", 1), STACK("a;b", UINT64_MAX)};
    struct buffer svg = draw(stacks, COUNT_OF(stacks));
    check_query(&svg, "count(" FRAME("sliver") ")", "0");
    check_query(&svg, FRAME("a (") "/*[1]", "a (18446744073709551615 us, 100.000%)");
    memory_destroy(svg.memory);
}

TEST(a_graph_of_nothing_says_so)
{
    struct buffer svg = draw(NULL, 0);
    check_query(&svg, "//*[@id='details']", "No stacks were recorded.");
    memory_destroy(svg.memory);
}

static bool refuse(void *context, const char *bytes, size_t length)
{
    (void)bytes;
    (void)length;
    ++*(int *)context;
    return false;
}

TEST(a_refused_write_ends_the_output)
{
    struct memory *memory = memory_create(NULL);
    const struct flame_stack stack = STACK("a;b", 1);
    int calls = 0;
    CU_ASSERT_FALSE(flamegraph_write(memory, &(struct flamegraph){"", "us", &stack, 1, 0}, refuse, &calls));
    CU_ASSERT_EQUAL(calls, 1);
    memory_destroy(memory);
}
