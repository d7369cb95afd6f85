/* What the fake libascendcl.so finds in the fake runtime, under the name fake_runtime. */
#ifndef TESTS_FAKES_RUNTIME_H
#define TESTS_FAKES_RUNTIME_H

#include <stdbool.h>

#define FAKE_CARDS 8

struct fake_runtime {
    int visible_count;
    int visible[FAKE_CARDS];         /* the driver's id for each id of the program */
    _Atomic bool is_set[FAKE_CARDS]; /* by the driver's id */
    void (*change)(int card, bool is_open);
};

#endif
