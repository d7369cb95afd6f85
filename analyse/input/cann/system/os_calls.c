/*
 * host_syscall is what perf trace printed, and host_pthreadcall what ltrace did. A call that another thread
 * interrupted takes two lines, of which the second has the duration:
 *
 *     8123.456 (         ): python/41 futex(uaddr: 0x10) ...
 *     8123.456 ( 5.012 ms): python/41  ... [continued]: futex()) = 0                    stamped with its start
 *     [pid 41] 1772442000.100000 a.so->pthread_join(1, 0 <unfinished ...>
 *     [pid 41] 1772442000.105012 <... pthread_join resumed> ) = 0 <0.005012>            stamped with its end
 *
 * Nothing ties perf's clock to the others, so its first call is put at the start of profiling, as the vendor does.
 */
#include "analyse/input/cann/system/lines.h"

enum line_kind { LINE_CALL, LINE_OTHER, LINE_DAMAGED };

struct printed_call {
    int64_t stamp, duration, thread;
    bool is_stamped_at_end;
    struct text_span name;
};

/* The vendor shows the system calls whose name holds one of these. */
static const char *const SHOWN_WORDS[] = {"_sysctl",
                                          "accept",
                                          "acct",
                                          "alarm",
                                          "bind",
                                          "bpf",
                                          "brk",
                                          "chroot",
                                          "connect",
                                          "copy_file_range",
                                          "creat",
                                          "dup",
                                          "fallocate",
                                          "fcntl",
                                          "flock",
                                          "fork",
                                          "futex",
                                          "ioctl",
                                          "ioperm",
                                          "iopl",
                                          "kill",
                                          "listen",
                                          "membarrier",
                                          "mlock",
                                          "mmap",
                                          "mount",
                                          "move_pages",
                                          "mprotect",
                                          "mq_notify",
                                          "mq_receive",
                                          "mq_timedreceive",
                                          "mremap",
                                          "msgctl",
                                          "msgget",
                                          "msgrcv",
                                          "msgsnd",
                                          "munmap",
                                          "nanosleep",
                                          "nfsservctl",
                                          "open",
                                          "pause",
                                          "pipe",
                                          "pivot_root",
                                          "poll",
                                          "prctl",
                                          "ptrace",
                                          "read",
                                          "reboot",
                                          "recv",
                                          "rt_sigqueueinfo",
                                          "sched_yield",
                                          "seccomp",
                                          "select",
                                          "semctl",
                                          "semget",
                                          "semop",
                                          "semtimedop",
                                          "send",
                                          "shmat",
                                          "shmctl",
                                          "shmdt",
                                          "shmget",
                                          "shutdown",
                                          "sigaction",
                                          "sigsuspend",
                                          "socket",
                                          "splice",
                                          "swapoff",
                                          "swapon",
                                          "sync",
                                          "tee",
                                          "tgsigqueueinfo",
                                          "truncate",
                                          "unshare",
                                          "uselib",
                                          "vhangup",
                                          "wait",
                                          "write"};

static bool is_shown_system_call(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SHOWN_WORDS); i++)
        if (strstr(name, SHOWN_WORDS[i]))
            return true;
    return false;
}

static bool is_shown_thread_call(const char *name)
{
    return !text_equal(name, "pthread_once");
}

/* Cuts off what precedes the separator, and the separator too. Without one, the line stays as it is. */
static bool take_until(struct text_span *line, const char *separator, struct text_span *head)
{
    const char *found = span_find(*line, separator);
    if (!found)
        return false;
    *head = span_trimmed((struct text_span){line->at, found});
    line->at = found + strlen(separator);
    return true;
}

/* The thread's name may hold anything, so the call is found by the "/ID " before it. One thread alone has neither. */
static void take_thread(struct text_span *line, int64_t *thread)
{
    for (const char *at = line->at; at < line->end && *at != '('; at++) {
        if (*at != '/')
            continue;
        struct text_span id = {at + 1, at + 1};
        while (id.end < line->end && is_digit(*id.end))
            id.end++;
        if (id.end < line->end && is_blank(*id.end) && word_number(id, 0, thread))
            line->at = id.end;
    }
}

static enum line_kind parse_system_call(struct text_span line, struct printed_call *call)
{
    struct text_span stamp, duration, skipped;
    if (!is_digit(*line.at))
        return LINE_OTHER;
    if (!take_until(&line, "(", &stamp) || !take_until(&line, "):", &duration) || !word_number(stamp, 6, &call->stamp))
        return LINE_DAMAGED;
    if (!span_length(duration) || *duration.at == '?')
        return LINE_OTHER;
    take_thread(&line, &call->thread);
    if (span_starts_with(span_trimmed(line), "..."))
        take_until(&line, "[continued]:", &skipped);
    return take_number(&duration, 6, &call->duration) && take_until(&line, "(", &call->name) ? LINE_CALL : LINE_DAMAGED;
}

static enum line_kind parse_thread_call(struct text_span line, struct printed_call *call)
{
    struct text_span part;
    if (span_starts_with(line, "[pid")) {
        line.at += strlen("[pid");
        if (!take_until(&line, "]", &part) || !word_number(part, 0, &call->thread))
            return LINE_DAMAGED;
    } else if (!is_digit(*line.at)) {
        return LINE_OTHER;
    }
    if (!take_number(&line, 9, &call->stamp))
        return LINE_DAMAGED;
    line = span_trimmed(line);
    if (span_starts_with(line, "---") || span_starts_with(line, "+++") || span_ends_with(line, "...>"))
        return LINE_OTHER; /* a signal, an exit, or the first half of a call */
    const char *bracket = memrchr(line.at, '<', span_length(line));
    if (!bracket || !span_ends_with(line, ">") ||
        !word_number((struct text_span){bracket + 1, line.end - 1}, 9, &call->duration))
        return LINE_DAMAGED;
    call->is_stamped_at_end = span_starts_with(line, "<... ");
    if (call->is_stamped_at_end) {
        skip_words(&line, 1);
        call->name = take_word(&line);
    } else if (!take_until(&line, "(", &call->name)) {
        return LINE_DAMAGED;
    }
    take_until(&call->name, "->", &part);
    return LINE_CALL;
}

struct call_file {
    const char *kind;
    enum line_kind (*parse)(struct text_span line, struct printed_call *call);
    bool (*is_shown)(const char *name);
    bool has_wall_clock;
};

/* ltrace's own times are kept, unless the wall clock was set since profiling began. */
static int64_t offset_of(const struct capture *capture, const struct call_file *file, int64_t first_stamp)
{
    bool is_timely = first_stamp >= capture->facts.start && first_stamp <= capture->latest_time;
    return file->has_wall_clock && is_timely ? 0 : capture->facts.start - first_stamp;
}

static void read_calls(const struct capture *capture, struct profile *profile, const struct call_file *file)
{
    struct string_cache names = string_cache_for(profile->strings);
    struct key_map shown = {.memory = profile->memory};
    struct reader reader = lines_open(capture, file->kind);
    int64_t offset = NO_INTEGER;
    for (struct text_span line; next_line(&reader, &line);) {
        struct printed_call call = {.thread = profile->facts->pid};
        enum line_kind kind = file->parse(line, &call);
        if (kind != LINE_CALL) {
            (kind == LINE_OTHER ? reader_skip : reader_reject)(&reader);
            continue;
        }
        offset = offset == NO_INTEGER ? offset_of(capture, file, call.stamp) : offset;
        int64_t start = clamp_time(clamp_time(call.stamp + offset) - (call.is_stamped_at_end ? call.duration : 0));
        string_id name = cache_span(&names, call.name);
        uint32_t *is_shown = key_map_at(&shown, name);
        *is_shown = *is_shown == KEY_ABSENT ? file->is_shown(text_of(profile, name)) : *is_shown;
        if (start + call.duration > capture->latest_time)
            reader_reject(&reader);
        else if (!*is_shown || start + call.duration < profile->facts->start)
            reader_skip(&reader);
        else
            os_call_add(profile->os_call,
                        (struct os_call_row){start, start + call.duration, (uint32_t)call.thread, name});
    }
    reader_close(&reader);
    key_map_free(&shown);
    string_cache_free(&names);
}

void decode_os_calls(const struct capture *capture, struct profile *profile)
{
    read_calls(capture, profile,
               &(struct call_file){"host_syscall.data", parse_system_call, is_shown_system_call, false});
    read_calls(capture, profile,
               &(struct call_file){"host_pthreadcall.data", parse_thread_call, is_shown_thread_call, true});
}
