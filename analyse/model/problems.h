/* The counters of schemas/problems.def for one capture, and the tally of its inputs. For any thread. */
#ifndef MODEL_PROBLEMS_H
#define MODEL_PROBLEMS_H

#include "analyse/base/memory.h"

#include <jansson.h>

#define PROBLEM(code, severity, meaning, advice) PROBLEM_##code,
enum problem {
#include "schemas/problems.def"
    PROBLEM_COUNT
};
#undef PROBLEM

struct problem_schema {
    const char *code;
    enum { NOTE, DAMAGE } severity;
    const char *meaning, *advice;
};

extern const struct problem_schema PROBLEM_SCHEMAS[PROBLEM_COUNT];

/* Records read = used + skipped + rejected. Skipped ones are valid, and of no use to any output. */
struct tally {
    uint64_t bytes, used, skipped, rejected;
};

struct diagnostics;

/* Files below `root` are named relative to it. The budget owns the result. */
struct diagnostics *diagnostics_create(struct memory *memory, const char *root);
/* A count of 0 does nothing. The file may be NULL, and is copied. */
void diagnostics_raise(struct diagnostics *diagnostics, enum problem problem, uint64_t count, const char *file);
void diagnostics_tally(struct diagnostics *diagnostics, const char *kind, struct tally tally);

bool diagnostics_found_damage(struct diagnostics *diagnostics);
/* New arrays, in an order that does not depend on timing. */
json_t *diagnostics_problems(struct diagnostics *diagnostics, bool damage);
json_t *diagnostics_inputs(struct diagnostics *diagnostics);

#endif
