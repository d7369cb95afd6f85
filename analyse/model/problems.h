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

struct problem_log;

/* Files below `root` are named relative to it. The budget owns the result. */
struct problem_log *problem_log_create(struct memory *memory, const char *root);
/* A count of 0 does nothing. The file may be NULL, and is copied. */
void problems_raise(struct problem_log *problem_log, enum problem problem, uint64_t count, const char *file);
void problems_tally(struct problem_log *problem_log, const char *kind, struct tally tally);

bool problems_include_damage(struct problem_log *problem_log);
/* New arrays, in an order that does not depend on timing. */
json_t *problems_list(struct problem_log *problem_log, bool damage);
json_t *problems_list_inputs(struct problem_log *problem_log);

#endif
