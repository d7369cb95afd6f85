#include "analyse/cli/conclude.h"

bool conclude_run(const struct conclusion *conclusion, struct error *error)
{
    (void)conclusion;
    (void)error;
    return true;
}
