/* A job that does what its arguments say, in order: each is "verb" or "verb=value". */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collect/npucollect.h"

#define THREADS 4

static long number(const char *value)
{
    return strtol(value, NULL, 10);
}

static void *vendor(const char *library, const char *function)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/lib64/%s", getenv("ASCEND_HOME_PATH"), library);
    void *handle = dlopen(path, RTLD_NOW);
    void *address = handle ? dlsym(handle, function) : NULL;
    if (!address)
        abort();
    return address;
}

static bool has_device;

/* As a linked program does, it calls a preloaded library's function if there is one. */
static void set_device(const char *value)
{
    void *preloaded = dlsym(RTLD_DEFAULT, "aclrtSetDevice");
    if (((int (*)(int))(preloaded ? preloaded : vendor("libascendcl.so", "aclrtSetDevice")))((int)number(value)))
        abort();
    has_device = true;
}

static void load_acl(const char *value)
{
    (void)value;
    vendor("libascendcl.so", "aclInit");
}

static void finalize_acl(const char *value)
{
    (void)value;
    ((int (*)(void))vendor("libascendcl.so", "aclFinalize"))();
}

static void set_variable(const char *assignment)
{
    putenv((char *)assignment);
}

static void reset_device(const char *value)
{
    ((int (*)(int))vendor("libascendcl.so", "aclrtResetDevice"))((int)number(value));
}

static void launch(const char *name)
{
    if (!has_device)
        set_device("3");
    ((void (*)(const char *))vendor("libmspti.so", "fake_launch"))(name);
    usleep(50); /* so that kernels of one stream do not overlap */
}

static void everything_else(const char *value)
{
    (void)value;
    ((void (*)(void))vendor("libmspti.so", "fake_everything_else"))();
    usleep(1000);
}

static void on_threads(void *(*work)(void *), const char *value)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)value) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *launch_many(void *count)
{
    void (*fake_launch)(const char *) = (void (*)(const char *))vendor("libmspti.so", "fake_launch");
    for (long left = number(count); left > 0; left--)
        fake_launch("Add");
    return NULL;
}

static void launches(const char *count)
{
    set_device("3");
    on_threads(launch_many, count);
}

static void span_at(int level, const char *domain, const char *name)
{
    struct npucollect_span open;
    npucollect_span_begin(&open, level, domain, name);
    npucollect_span_end(&open, NULL, 0);
}

static void span(const char *name)
{
    span_at(NPUCOLLECT_INFO, NULL, name);
}

static void *span_many(void *count)
{
    for (long left = number(count); left > 0; left--)
        span("many");
    return NULL;
}

static void spans(const char *count)
{
    on_threads(span_many, count);
}

static void *start_and_stop(void *count)
{
    for (long left = number(count); left > 0; left--) {
        npucollect_start(NULL);
        span("racing");
        npucollect_step();
        npucollect_metadata("racing", "yes");
        npucollect_stop();
    }
    return NULL;
}

static void race(const char *count)
{
    on_threads(start_and_stop, count);
}

static void levels_and_domains(const char *name)
{
    for (int level = NPUCOLLECT_ERROR; level <= NPUCOLLECT_VERBOSE; level += 10) {
        span_at(level, "Request", name);
        span_at(level, "KVCache", name);
    }
}

static void annotate(const char *text)
{
    const struct npucollect_attribute attributes[] = {{"rid", NPUCOLLECT_INTEGER, .integer = -7},
                                                      {"share", NPUCOLLECT_REAL, .real = 0.25},
                                                      {"note", NPUCOLLECT_TEXT, .text = text}};
    struct npucollect_span open;
    npucollect_span_begin(&open, NPUCOLLECT_INFO, "Request", "prefill");
    usleep(2000);
    npucollect_event(NPUCOLLECT_INFO, "Request", text, attributes, 1);
    npucollect_span_end(&open, attributes, 3);
    npucollect_span_end(&open, NULL, 0);
    npucollect_metric(NPUCOLLECT_INFO, "KVCache", "free", 12.5, NULL, 0);
    npucollect_metric_add(NPUCOLLECT_INFO, "KVCache", "evicted", 2, NULL, 0);
    npucollect_metric_add(NPUCOLLECT_INFO, "KVCache", "evicted", 3, NULL, 0);
    npucollect_metadata("text", text);
    npucollect_metadata_json("shape", "[1, 2]");
}

static void oversized(const char *value)
{
    (void)value;
    static char text[65536];
    struct npucollect_attribute attributes[20];
    memset(text, 'x', sizeof(text) - 1);
    for (int i = 0; i < 20; i++)
        attributes[i] = (struct npucollect_attribute){"key", NPUCOLLECT_TEXT, .text = text};
    npucollect_event(NPUCOLLECT_INFO, NULL, "oversized", attributes, 20);
}

static void misuse(const char *value)
{
    (void)value;
    char tiny[2];
    printf("misuse %d %d %d %d %d %d %d\n", npucollect_start(""), npucollect_metadata_json("key", "{"),
           npucollect_metadata("key", "\xff"), npucollect_set_rank(2, 2), npucollect_on(9, NULL, NULL),
           npucollect_folder(NULL, 0), npucollect_settings(tiny, sizeof(tiny)));
}

static void start(const char *directory)
{
    printf("start %d\n", npucollect_start(*directory ? directory : NULL));
}

static void *print_stop(void *unused)
{
    printf("stop %d\n", npucollect_stop());
    return unused;
}

static void stop_on_another_thread(const char *value)
{
    (void)value;
    pthread_t thread;
    if (pthread_create(&thread, NULL, print_stop, NULL) == 0)
        pthread_join(thread, NULL);
}

static void print_moment(void *name)
{
    printf("callback %s\n", (const char *)name);
    fflush(stdout);
}

static void callbacks(const char *value)
{
    (void)value;
    static char names[][16] = {"capture start", "capture stop", "metrics start", "metrics stop"};
    for (int moment = 0; moment < 4; moment++)
        npucollect_on(moment, print_moment, names[moment]);
}

static void steps(const char *count)
{
    for (long left = number(count); left > 0; left--) {
        span("work");
        usleep(1000);
        npucollect_step();
    }
}

static void set_rank(const char *rank)
{
    npucollect_set_rank((int)number(rank), 64);
}

static void sleep_ms(const char *value)
{
    usleep((useconds_t)number(value) * 1000);
}

__attribute__((noinline)) static void burn_cpu(const char *ms)
{
    for (clock_t until = clock() + number(ms) * (CLOCKS_PER_SEC / 1000); clock() < until;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void wait_for_state(const char *capturing)
{
    while (!npucollect_capturing() != !number(capturing))
        usleep(5000);
}

static void wait_for_file(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(5000);
}

static void touch(const char *path)
{
    close(open(path, O_WRONLY | O_CREAT, 0666));
}

/* The child does the verbs up to "exit"; the parent waits for it and goes on from there. */
static char **fork_child(char **arguments)
{
    pid_t child = fork();
    if (child == 0)
        return arguments;
    int status = 0;
    waitpid(child, &status, 0);
    printf("child %d\n", status);
    while (strncmp(*arguments, "exit", 4) != 0)
        arguments++;
    return arguments;
}

static void exit_with(const char *status)
{
    exit((int)number(status));
}

static void end_main_thread(const char *value)
{
    (void)value;
    pthread_exit(NULL);
}

static void raise_signal(const char *signal)
{
    raise((int)number(signal));
}

static const struct {
    const char *name;
    void (*run)(const char *value);
} verbs[] = {{"device", set_device},
             {"reset", reset_device},
             {"load", load_acl},
             {"finalize", finalize_acl},
             {"setenv", set_variable},
             {"launch", launch},
             {"launches", launches},
             {"everything", everything_else},
             {"span", span},
             {"spans", spans},
             {"race", race},
             {"levels", levels_and_domains},
             {"annotate", annotate},
             {"oversized", oversized},
             {"misuse", misuse},
             {"start", start},
             {"stop", stop_on_another_thread},
             {"callbacks", callbacks},
             {"steps", steps},
             {"rank", set_rank},
             {"sleep", sleep_ms},
             {"burn", burn_cpu},
             {"until", wait_for_state},
             {"await", wait_for_file},
             {"touch", touch},
             {"exit", exit_with},
             {"pthread_exit", end_main_thread},
             {"raise", raise_signal}};

int main(int argc, char **argv)
{
    alarm(60); /* a test that fails leaves no job behind */
    for (char **argument = argv + (argc > 0); *argument; argument++) {
        size_t length = strcspn(*argument, "=");
        if (strcmp(*argument, "fork") == 0) {
            argument = fork_child(argument);
        } else {
            size_t verb = 0;
            while (strlen(verbs[verb].name) != length || strncmp(verbs[verb].name, *argument, length) != 0)
                if (++verb == sizeof(verbs) / sizeof(verbs[0]))
                    abort();
            verbs[verb].run(*argument + length + ((*argument)[length] == '='));
        }
        fflush(stdout);
    }
    return 0;
}
