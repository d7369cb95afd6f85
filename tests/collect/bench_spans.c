/* The cost of a span to the thread that makes it. The argument is a scratch folder. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "collect/npucollect.h"

#define ROUNDS 41
#define ENABLED_SPANS 50000 /* fits the queue, so that none takes the cheaper way of being dropped */
#define DISABLED_SPANS 2000000

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median_cost(int level, int spans)
{
    double costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_ns();
        for (int i = 0; i < spans; i++) {
            struct npucollect_span span;
            npucollect_span_begin(&span, level, "Request", "prefill");
            npucollect_span_end(&span, NULL, 0);
        }
        costs[round] = (thread_ns() - start) / spans;
        usleep(20000);
    }
    qsort(costs, ROUNDS, sizeof(costs[0]), compare);
    return costs[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    printf("off %.2f\n", median_cost(NPUCOLLECT_INFO, DISABLED_SPANS));
    if (argc != 2 || npucollect_start(argv[1]) != NPUCOLLECT_OK)
        return EXIT_FAILURE;
    printf("above_level %.2f\n", median_cost(NPUCOLLECT_VERBOSE, DISABLED_SPANS));
    printf("on %.2f\n", median_cost(NPUCOLLECT_INFO, ENABLED_SPANS));
    return npucollect_stop();
}
