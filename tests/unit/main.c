/* Runs every registered test, one suite for each file. */
#include "tests/unit/unit.h"

#include <CUnit/Basic.h>
#include <stdbool.h>
#include <stdlib.h>

void unit_register(const char *file, const char *name, CU_TestFunc test)
{
    if (!CU_registry_initialized() && CU_initialize_registry() != CUE_SUCCESS)
        abort();
    CU_pSuite suite = CU_get_suite(file);
    if (!CU_add_test(suite ? suite : CU_add_suite(file, NULL, NULL), name, test))
        abort();
}

int main(void)
{
    CU_basic_set_mode(CU_BRM_NORMAL);
    bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
