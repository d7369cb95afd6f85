#include "analyse/base/key_map.h"
#include "analyse/base/number.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ASSERT_WRITES(call, expected)          \
    do {                                       \
        char out[NUMBER_ROOM + 1];             \
        *(call) = '\0';                        \
        CU_ASSERT_STRING_EQUAL(out, expected); \
    } while (0)

TEST(integers_equal_printf)
{
    for (uint64_t i = 0; i < 20000; i++) {
        int64_t value = (int64_t)hash_mix(i, 1) >> i % 64;
        char expected[32];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        ASSERT_WRITES(put_integer(out, value), expected);
    }
    ASSERT_WRITES(put_integer(out, INT64_MIN), "-9223372036854775808");
    ASSERT_WRITES(put_unsigned(out, UINT64_MAX), "18446744073709551615");
    ASSERT_WRITES(put_unsigned(out, 100000000), "100000000");
}

TEST(nanoseconds_become_microseconds)
{
    ASSERT_WRITES(put_thousandths(out, 1736408883688177930), "1736408883688177.930");
    ASSERT_WRITES(put_thousandths(out, -2), "-0.002");
    ASSERT_WRITES(put_short_thousandths(out, 4300), "4.3");
    ASSERT_WRITES(put_short_thousandths(out, 4030), "4.03");
    ASSERT_WRITES(put_short_thousandths(out, 10000), "10.0");
    ASSERT_WRITES(put_short_thousandths(out, 4003), "4.003");
}

TEST(doubles_are_spelled_as_python_does)
{
    ASSERT_WRITES(put_double(out, 0.1), "0.1");
    ASSERT_WRITES(put_double(out, 2), "2.0");
    ASSERT_WRITES(put_double(out, -0.0001), "-0.0001");
    ASSERT_WRITES(put_double(out, 4e-05), "4e-05");
    ASSERT_WRITES(put_double(out, 1.25e-07), "1.25e-07");
    ASSERT_WRITES(put_double(out, 1e16), "1e+16");
    ASSERT_WRITES(put_double(out, 0.1 + 0.2), "0.30000000000000004");
    ASSERT_WRITES(put_double(out, 1772442000010700.75), "1772442000010700.8");
    ASSERT_WRITES(put_fixed(out, 56.65, 6), "56.650000");
    ASSERT_WRITES(put_fixed(out, -0.0049, 3), "-0.005");
    ASSERT_WRITES(put_rounded(out, 0.15449), "0.154");
}

static size_t significant_digits(const char *text)
{
    char digits[NUMBER_ROOM];
    size_t count = 0;
    for (; *text && *text != 'e'; text++)
        if (*text >= '0' && *text <= '9' && (count || *text != '0'))
            digits[count++] = *text;
    while (count && digits[count - 1] == '0')
        count--;
    return count;
}

TEST(doubles_read_back_and_have_no_spare_digit)
{
    for (uint64_t i = 1; i < 20000; i++) {
        double value = ldexp((double)(hash_mix(i, 2) >> (11 + i % 50) | 1), (int)(i % 90) - 90);
        char out[NUMBER_ROOM + 1], shorter[64];
        *put_double(out, value) = '\0';
        CU_ASSERT(strtod(out, NULL) == value);
        size_t digits = significant_digits(out);
        snprintf(shorter, sizeof shorter, "%.*e", (int)MAX(digits, 2) - 2, value);
        CU_ASSERT(digits == 1 || strtod(shorter, NULL) != value);
    }
}

TEST(parsing_refuses_overflow_and_other_characters)
{
    uint64_t value = 0;
    CU_ASSERT(parse_unsigned("18446744073709551615", 20, &value) && value == UINT64_MAX);
    CU_ASSERT_FALSE(parse_unsigned("18446744073709551616", 20, &value));
    CU_ASSERT_FALSE(parse_unsigned("1x", 2, &value));
    CU_ASSERT_FALSE(parse_unsigned("", 0, &value));
}
