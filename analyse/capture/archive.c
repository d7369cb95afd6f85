#include "analyse/capture/archive.h"

#include "schemas/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define GIB ((uint64_t)1 << 30)
#define BLOCK_BYTES (64 * KIB)
#define TAR_RECORD_BYTES 512

struct reader {
    struct archive *archive;
    int file;
    gzFile gzip; /* libarchive does not check gzip's CRC, so zlib inflates for it */
    bool is_zip;
    locale_t utf8, earlier; /* in the C locale, libarchive drops the names that are not ASCII */
    char block[BLOCK_BYTES];
};

static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes)
{
    struct reader *reader = context;
    int length = gzread(reader->gzip, reader->block, sizeof reader->block), cause = Z_OK;
    *bytes = reader->block;
    if (length <= 0)
        gzerror(reader->gzip, &cause);
    if (cause != Z_OK)
        archive_set_error(archive, EILSEQ, cause == Z_BUF_ERROR ? "the gzip data ends early" : "gzip's check fails");
    return cause == Z_OK ? length : -1;
}

/* Close it either way. */
static bool reader_open(struct reader *reader, const char *path, enum packing packing)
{
    *reader = (struct reader){archive_read_new(), open_regular(path, &(struct error){{0}}),
                              .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    reader->earlier = uselocale(reader->utf8);
    char magic[4] = "";
    if (!reader->archive || pread(reader->file, magic, sizeof magic, 0) < 0)
        return false;
    reader->is_zip = memcmp(magic, "PK\3\4", sizeof magic) == 0;
    archive_read_support_filter_xz(reader->archive);
    archive_read_support_filter_bzip2(reader->archive);
    if (packing == PACKING_ONE_FILE) {
        archive_read_support_format_raw(reader->archive);
    } else {
        archive_read_support_format_tar(reader->archive);
        /* Only the list at its end shows that a zip is whole. */
        archive_read_support_format_zip_seekable(reader->archive);
    }
    if (memcmp(magic, "\x1f\x8b", 2) == 0)
        reader->gzip = gzdopen(dup(reader->file), "rb");
    return (reader->gzip ? archive_read_open(reader->archive, reader, NULL, read_gzip, NULL)
                         : archive_read_open_fd(reader->archive, reader->file, BLOCK_BYTES)) == ARCHIVE_OK;
}

static bool is_compressed(const struct reader *reader)
{
    return reader->gzip || (reader->archive && archive_filter_count(reader->archive) > 1);
}

static void reader_close(struct reader *reader)
{
    archive_read_free(reader->archive);
    if (reader->gzip)
        gzclose(reader->gzip);
    if (reader->file >= 0)
        close(reader->file);
    uselocale(reader->earlier);
    if (reader->utf8)
        freelocale(reader->utf8);
}

enum packing packing_of(const char *path)
{
    struct reader reader;
    struct archive_entry *entry;
    /* A file of zeros would pass for an empty tar. */
    bool is_archive = (reader_open(&reader, path, PACKING_ARCHIVE) &&
                       archive_read_next_header(reader.archive, &entry) != ARCHIVE_EOF) ||
                      reader.is_zip;
    reader_close(&reader);
    if (is_archive)
        return PACKING_ARCHIVE;
    bool is_packed = reader_open(&reader, path, PACKING_ONE_FILE) ? is_compressed(&reader) : reader.gzip != NULL;
    reader_close(&reader);
    return is_packed ? PACKING_ONE_FILE : PACKING_NONE;
}

struct unpacking {
    struct memory *memory;
    const char *path, *target;
    enum packing packing;
    struct left_out *left_out;
    struct error *error;
    uint64_t most_bytes, free_bytes;

    bool writes; /* or else it only adds up what the members declare */
    struct reader reader;
    uint64_t bytes, members;
    struct buffer name; /* of the member at hand, as a path below the target */
};

static bool fail_as_damaged(struct unpacking *unpacking, const char *cause)
{
    const char *name = buffer_text(&unpacking->name);
    if (!cause && unpacking->reader.archive)
        cause = archive_error_string(unpacking->reader.archive);
    cause = cause ? cause : "its data ends early";
    /* Such as Deflate64, which Windows chooses for large files. */
    if (starts_with(cause, "Unsupported"))
        return error_set(unpacking->error, "cannot unpack %s of %s (%s); unpack it yourself and name the folder", name,
                         unpacking->path, cause);
    return error_set(unpacking->error, "%s is cut short or damaged%s%s (%.*s); copy it again", unpacking->path,
                     *name ? ", at or behind " : "", name, (int)strcspn(cause, "\n"), cause);
}

static bool fail_to_write(struct unpacking *unpacking)
{
    return error_system(unpacking->error, "cannot unpack %s%s%s to the scratch folder (--scratch)",
                        buffer_text(&unpacking->name), unpacking->name.length ? " of " : "", unpacking->path);
}

static bool has_room_for(struct unpacking *unpacking, uint64_t bytes)
{
    if (bytes > unpacking->most_bytes - unpacking->bytes)
        return error_set(unpacking->error,
                         "%s unpacks to more than %.1f GiB, the limit for an archive of its size; if you trust it, "
                         "unpack it yourself and name the folder",
                         unpacking->path, (double)unpacking->most_bytes / GIB);
    return unpacking->bytes + bytes <= unpacking->free_bytes ||
           error_set(unpacking->error,
                     "%s unpacks to more than the %.1f MB that are free; choose another place with --scratch",
                     unpacking->path, (double)unpacking->free_bytes / 1e6);
}

static bool count_member(struct unpacking *unpacking)
{
    return ++unpacking->members <= MOST_ARCHIVE_MEMBERS ||
           error_set(unpacking->error,
                     "%s has more than %d files and folders, the limit for an archive; if you trust it, unpack it "
                     "yourself and name the folder",
                     unpacking->path, MOST_ARCHIVE_MEMBERS);
}

/* As unzip does: ../a//b, /a/./b and, in a zip from Windows, a\b are all a/b. */
static void confine(struct buffer *out, const char *name, const char *separators)
{
    out->length = 0;
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        length = strcspn(name, separators);
        if (length <= 2 && strspn(name, ".") >= length)
            continue;
        buffer_add(out, "/", out->length > 0);
        buffer_add(out, name, length);
    }
}

/* Makes the folder that ends at `end`, and those above it that are missing. */
static bool make_folder(struct unpacking *unpacking, char *path, char *end)
{
    char letter = *end, *above;
    *end = '\0';
    bool is_new = mkdir(path, 0700) == 0, made = true;
    if (!is_new && errno == ENOENT && (above = strrchr(path, '/'))) {
        made = make_folder(unpacking, path, above) && count_member(unpacking);
        is_new = made && mkdir(path, 0700) == 0;
    }
    made = made && (is_new || errno == EEXIST || fail_to_write(unpacking));
    *end = letter;
    return made;
}

static bool write_member(struct unpacking *unpacking, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 || fail_to_write(unpacking);
    char block[BLOCK_BYTES];
    for (la_ssize_t length; written && (length = archive_read_data(unpacking->reader.archive, block, sizeof block));) {
        written = (length > 0 || fail_as_damaged(unpacking, NULL)) && has_room_for(unpacking, (uint64_t)length) &&
                  (write_fully(file, block, (size_t)length) || fail_to_write(unpacking));
        unpacking->bytes += (uint64_t)length;
    }
    return (file < 0 || close(file) == 0 || fail_to_write(unpacking)) && written;
}

/* tar stores a second name of one file so. It can only reach what was unpacked before. */
static bool link_member(struct unpacking *unpacking, const char *earlier, const char *path)
{
    struct buffer name = {.memory = unpacking->memory};
    confine(&name, earlier, "/");
    char *source = path_join(unpacking->memory, unpacking->target, buffer_text(&name));
    bool linked = link(source, path) == 0;
    memory_free(unpacking->memory, source);
    buffer_free(&name);
    return linked;
}

static bool make_member(struct unpacking *unpacking, struct archive_entry *entry)
{
    const char *name = buffer_text(&unpacking->name), *earlier = archive_entry_hardlink(entry);
    char *path = path_join(unpacking->memory, unpacking->target, name);
    bool is_directory = archive_entry_filetype(entry) == AE_IFDIR;
    bool made = make_folder(unpacking, path, is_directory ? strchr(path, '\0') : strrchr(path, '/'));
    if (made && !is_directory) {
        unlink(path); /* of two members of one name the later counts */
        if (!earlier && archive_entry_filetype(entry) == AE_IFREG)
            made = write_member(unpacking, path);
        else if (!(earlier && link_member(unpacking, earlier, path)) && !unpacking->left_out->count++)
            unpacking->left_out->first = memory_printf(unpacking->memory, "%s", name);
    }
    memory_free(unpacking->memory, path);
    return made;
}

static bool take_member(struct unpacking *unpacking, struct archive_entry *entry)
{
    if (unpacking->packing == PACKING_ONE_FILE)
        return write_member(unpacking, unpacking->target);
    if (!archive_entry_pathname(entry))
        return error_set(unpacking->error, "%s has a member whose name cannot be read; unpack it and name the folder",
                         unpacking->path);
    confine(&unpacking->name, archive_entry_pathname(entry), unpacking->reader.is_zip ? "/\\" : "/");
    if (archive_entry_is_encrypted(entry))
        return error_set(unpacking->error,
                         "%s is encrypted, from %s on; unpack it with its password and name the folder",
                         unpacking->path, buffer_text(&unpacking->name));
    uint64_t declared = (uint64_t)MAX(archive_entry_size(entry), 0);
    if (!count_member(unpacking) || !has_room_for(unpacking, declared))
        return false;
    unpacking->bytes += unpacking->writes ? 0 : declared;
    return !unpacking->writes || !unpacking->name.length || make_member(unpacking, entry);
}

static bool check_end(struct unpacking *unpacking)
{
    struct reader *reader = &unpacking->reader;
    bool is_tar = (archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (is_tar &&
        archive_filter_bytes(reader->archive, 0) - archive_read_header_position(reader->archive) < TAR_RECORD_BYTES)
        return fail_as_damaged(unpacking, "tar's end mark is missing");
    const void *bytes;
    for (la_ssize_t length; reader->gzip && (length = read_gzip(reader->archive, reader, &bytes));) {
        if (length < 0 ? !fail_as_damaged(unpacking, NULL) : !has_room_for(unpacking, (uint64_t)length))
            return false;
        unpacking->bytes += (uint64_t)length;
    }
    return true;
}

static bool take_members(struct unpacking *unpacking)
{
    for (struct archive_entry *entry;;) {
        int status = archive_read_next_header(unpacking->reader.archive, &entry);
        if (status == ARCHIVE_EOF)
            return check_end(unpacking);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_as_damaged(unpacking, NULL);
        if (!take_member(unpacking, entry))
            return false;
    }
}

/* Where members can be skipped without being inflated, a first pass refuses too much before anything is written. */
static bool run_pass(struct unpacking *unpacking, bool writes)
{
    struct reader *reader = &unpacking->reader;
    unpacking->writes = writes;
    unpacking->bytes = unpacking->members = unpacking->name.length = 0;
    bool passed = (reader_open(reader, unpacking->path, unpacking->packing) ||
                   fail_as_damaged(unpacking, reader->is_zip ? "the list of members at its end is missing" : NULL)) &&
                  ((!writes && is_compressed(reader)) || take_members(unpacking));
    reader_close(reader);
    return passed;
}

static uint64_t free_bytes_beside(struct memory *memory, const char *path)
{
    struct statvfs status;
    bool is_known = statvfs(memory_printf(memory, "%.*s.", (int)(path_name(path) - path), path), &status) == 0;
    return is_known && status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX;
}

bool unpack_into(struct memory *memory, const char *path, enum packing packing, const char *target,
                 struct left_out *left_out, struct error *error)
{
    *left_out = (struct left_out){0};
    uint64_t size = file_size(path), most = LARGEST_ARCHIVE * GIB;
    struct unpacking *unpacking = ALLOCATE(memory, struct unpacking, 1);
    *unpacking = (struct unpacking){memory,
                                    path,
                                    target,
                                    packing,
                                    left_out,
                                    error,
                                    .most_bytes = MIN(most, MAX(GIB, MIN(size, most) * MOST_ARCHIVE_GROWTH)),
                                    .free_bytes = free_bytes_beside(memory, target),
                                    .name = {.memory = memory}};
    bool unpacked = (size <= most || has_room_for(unpacking, size)) && run_pass(unpacking, false) &&
                    (packing == PACKING_ONE_FILE || mkdir(target, 0700) == 0 || fail_to_write(unpacking)) &&
                    run_pass(unpacking, true);
    buffer_free(&unpacking->name);
    memory_free(memory, unpacking);
    return unpacked;
}
