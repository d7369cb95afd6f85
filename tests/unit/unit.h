/* Unit tests register themselves: write TEST(what_it_shows) { CU_ASSERT...; } in any tests/unit/test_*.c. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <CUnit/CUnit.h>

void unit_register(const char *file, const char *name, CU_TestFunc test);

#define TEST(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        unit_register(__FILE__, #name, name);                      \
    }                                                              \
    static void name(void)

#endif
