#include <stdio.h>
#include <stdlib.h>

#include "collect/supervisor/check.h"
#include "collect/supervisor/check_job.h"
#include "collect/supervisor/option_table.h"
#include "collect/supervisor/supervisor.h"
#include "schemas/version.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    static struct options options;
    struct job job;
    struct failure failure;
    int status = EXIT_SUCCESS;
    if (check_job_is_asked_for(argc, argv))
        return check_job_run();
    job_init(&job, argv);
    if (!options_parse(&options, argc, argv, &failure)) {
        say("%s (see npucollect --help)", failure.text);
        status = EXIT_USAGE;
    } else if (options.help) {
        options_print_help();
    } else if (options.version) {
        puts("npucollect " NPUPROF_VERSION);
    } else {
        status = options.check ? check_host(&options, &job) : supervisor_run(&options, &job);
    }
    options_free(&options);
    return status;
}
