/*
 * A SQLite file (sqlite.org/fileformat2.html) is an array of pages, and each table or index is a b-tree of them. SQLite
 * grows a tree row by row; with all rows at hand and in order, it can be built from the bottom instead.
 *
 * A run of rows is cut into chunks, and each chunk begins a leaf of its own, so chunks need not know of each other.
 * Every chunk is packed twice. The first time nothing is stored, and only its pages are counted. The
 * sums of those counts give each chunk its place in the file, and the second time any thread can write it there.
 *
 * Packing also notes each leaf and the key that divides it from the one before. Those are the children of the next
 * level, which is packed in the same way, until one page is left: the root. With three children to a page,
 *
 *   leaves     2:[1..40]  3:[41..80]  4:[81..120]  5:[121..160]  6:[161..170]
 *   above      7:[2 <=40 3 <=80 4]    8:[5 <=160 6]
 *   root       9:[7 <=120 8]
 *
 * An index differs in one thing: its dividers are entries themselves, which leave the leaves. No page may end up
 * empty by that, so such pages keep a little room free, and the last entry or child never begins a page.
 *
 * A record that is too long for its leaf goes on in a chain of overflow pages. The page at 1 GiB is kept for locks and
 * holds nothing; pages are counted as if it were not there, and page_number steps over it.
 */
#include "export/db/btree.h"

#include <assert.h>
#include <endian.h>

#define PAGE 4096
#define LOCK_BYTE_PAGE ((1U << 30) / PAGE + 1)
/* SQLite's default limit. */
#define MOST_PAGES 1073741823
#define FILE_HEADER 100
#define LEAF_HEADER 8
#define INTERIOR_HEADER 12
#define POINTER 2
#define PAGE_NUMBER 4
/* How much of a table's record stays in its leaf. */
#define MOST_LOCAL (PAGE - 35)
#define LEAST_LOCAL ((PAGE - 12) * 32 / 255 - 23)
#define OVERFLOW_BYTES (PAGE - PAGE_NUMBER)
/* No entry of an index and no cell above the leaves takes more, with its pointer. */
#define LONGEST_DIVIDER 64

#define CHUNK_ROWS (128 * BATCH_ROWS)
#define BYTES_A_WRITE (256 * KIB)

enum page_type { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };

/* Counts after the first packing, and then where it begins. */
struct btree_chunk {
    size_t pages, leaves;
};

struct btree_child {
    int64_t divider; /* what comes before it: a rowid, or the number of an index's entry */
    uint32_t page;
};

/* Where a run lies. */
struct placement {
    const struct btree *tree;
    struct placement *earlier;
    struct btree_child *leaves;
    size_t leaf_count;
    struct btree_chunk chunks[]; /* and an empty one behind them */
};

/* Makes consecutive pages. */
struct packer {
    const struct btree *tree;
    struct buffer *out; /* the pages that are not written yet; NULL while measuring */
    size_t next_page;
    struct buffer encoded;
    /* The open page. Its cells grow down from its end to `content`. */
    size_t room, cell_count, content;
    uint8_t pointers[PAGE], margin_and_page[RECORD_MARGIN + PAGE];
};

static uint32_t page_number(size_t counted)
{
    return (uint32_t)(counted + 2 + (counted + 2 >= LOCK_BYTE_PAGE));
}

static void put_16(uint8_t *out, size_t value)
{
    memcpy(out, &(uint16_t){htobe16((uint16_t)value)}, sizeof(uint16_t));
}

static void put_32(uint8_t *out, uint32_t value)
{
    memcpy(out, &(uint32_t){htobe32(value)}, sizeof(uint32_t));
}

static void write_pages(struct page_file *file, uint32_t first, const void *bytes, size_t length)
{
    struct sink_piece piece = sink_piece_at((uint64_t)(first - 1) * PAGE, bytes, length);
    pthread_mutex_lock(&file->lock);
    file->has_failed = file->has_failed || !sink_write_piece(file->sink, &piece, &file->error);
    pthread_mutex_unlock(&file->lock);
}

static void flush(struct packer *packer)
{
    size_t length = packer->out->length;
    if (length)
        write_pages(packer->tree->file, page_number(packer->next_page - length / PAGE), packer->out->bytes, length);
    packer->out->length = 0;
}

/* The caller sets all its bytes. */
static uint8_t *add_page(struct packer *packer)
{
    bool follows_lock = page_number(packer->next_page) == LOCK_BYTE_PAGE + 1;
    if (follows_lock || packer->out->length >= BYTES_A_WRITE)
        flush(packer);
    uint8_t *page = (uint8_t *)buffer_room(packer->out, PAGE);
    if (follows_lock)
        write_pages(packer->tree->file, LOCK_BYTE_PAGE, memset(page, 0, PAGE), PAGE);
    packer->out->length += PAGE;
    packer->next_page++;
    return page;
}

static void open_page(struct packer *packer, size_t header_bytes)
{
    packer->room = PAGE - header_bytes - (packer->tree->kind == TREE_SCHEMA ? FILE_HEADER : 0);
    packer->cell_count = 0;
    packer->content = PAGE;
}

/* The caller fills it in, and may scribble on the margin before it. */
static inline uint8_t *add_cell(struct packer *packer, size_t size)
{
    assert(size + POINTER <= packer->room);
    size_t content = packer->content -= size;
    packer->room -= size + POINTER;
    put_16(packer->pointers + POINTER * packer->cell_count++, content);
    return packer->margin_and_page + RECORD_MARGIN + content;
}

/* A leaf has no rightmost child. */
static void lay_out(const struct packer *packer, uint8_t *page, size_t header_start, uint32_t rightmost)
{
    bool is_index = packer->tree->kind == TREE_INDEX;
    size_t content = packer->content;
    uint8_t *header = memset(page + header_start, 0, content - header_start);
    header[0] = rightmost ? (is_index ? INDEX_INTERIOR : TABLE_INTERIOR) : is_index ? INDEX_LEAF : TABLE_LEAF;
    put_16(header + 3, packer->cell_count);
    put_16(header + 5, content);
    if (rightmost)
        put_32(header + LEAF_HEADER, rightmost);
    memcpy(header + (rightmost ? INTERIOR_HEADER : LEAF_HEADER), packer->pointers, POINTER * packer->cell_count);
    memcpy(page + content, packer->margin_and_page + RECORD_MARGIN + content, PAGE - content);
}

static uint32_t close_page(struct packer *packer, uint32_t rightmost)
{
    if (packer->out)
        lay_out(packer, add_page(packer), 0, rightmost);
    else
        packer->next_page++;
    return page_number(packer->next_page - 1);
}

static size_t local_size(uint64_t size)
{
    if (size <= MOST_LOCAL)
        return size;
    size_t fitted = LEAST_LOCAL + (size - LEAST_LOCAL) % OVERFLOW_BYTES;
    return fitted <= MOST_LOCAL ? fitted : LEAST_LOCAL;
}

/* Returns the first of the pages. */
static uint32_t add_overflow(struct packer *packer, const uint8_t *bytes, size_t size)
{
    uint32_t first = page_number(packer->next_page);
    for (size_t done = 0; done < size; done += OVERFLOW_BYTES) {
        uint8_t *page = memset(add_page(packer), 0, PAGE);
        put_32(page, done + OVERFLOW_BYTES < size ? page_number(packer->next_page) : 0);
        memcpy(page + PAGE_NUMBER, bytes + done, MIN(size - done, OVERFLOW_BYTES));
    }
    return first;
}

/* In blocks from its end, which is faster for the usual few bytes than memcpy. */
static inline void copy_record(uint8_t *to, const uint8_t *record, size_t size)
{
    for (ptrdiff_t end = (ptrdiff_t)size; end > 0; end -= RECORD_MARGIN)
        memcpy(to + end - RECORD_MARGIN, record + end - RECORD_MARGIN, RECORD_MARGIN);
}

static size_t count_chunks(const struct btree_run *run)
{
    return (run->count + CHUNK_ROWS - 1) / CHUNK_ROWS;
}

/* The last two chunks share their rows if the last would otherwise have only the divider of an index. */
static size_t chunk_start(const struct btree_run *run, size_t chunk)
{
    size_t start = MIN(chunk * CHUNK_ROWS, run->count);
    return start - (start && start + 1 == run->count);
}

/* The leaves of one chunk. */
struct leaf_packer {
    struct packer pages;
    struct btree_child *leaves; /* NULL while measuring */
    size_t leaf_count;
    size_t end; /* of the chunk's rows */
};

static void close_leaf(struct leaf_packer *packer)
{
    uint32_t page = close_page(&packer->pages, 0);
    if (packer->leaves)
        packer->leaves[packer->leaf_count - 1].page = page;
}

static void begin_leaf(struct leaf_packer *packer, int64_t divider)
{
    if (packer->leaf_count)
        close_leaf(packer);
    if (packer->leaves)
        packer->leaves[packer->leaf_count].divider = divider;
    packer->leaf_count++;
    open_page(&packer->pages, LEAF_HEADER);
}

static inline size_t table_cell_size(uint64_t size, uint64_t rowid)
{
    return varint_size(size) + varint_size(rowid) + (size <= MOST_LOCAL ? size : local_size(size) + PAGE_NUMBER);
}

/* As put_rows, without the bytes. */
static void measure_rows(struct leaf_packer *packer, const struct records *records)
{
    size_t room = packer->pages.room;
    for (size_t row = 0, count = records->count; row < count; row++) {
        uint64_t size = records->sizes[row];
        size_t needed = table_cell_size(size, (uint64_t)records->rowids[row]) + POINTER;
        if (needed > room) {
            begin_leaf(packer, 0);
            room = packer->pages.room;
        }
        room -= needed;
        if (size > MOST_LOCAL)
            packer->pages.next_page += (size - local_size(size) + OVERFLOW_BYTES - 1) / OVERFLOW_BYTES;
    }
    packer->pages.room = room;
}

static inline void put_row(struct leaf_packer *packer, uint64_t rowid, const uint8_t *record, uint64_t size)
{
    size_t cell_size = table_cell_size(size, rowid), local = local_size(size);
    if (cell_size + POINTER > packer->pages.room)
        begin_leaf(packer, (int64_t)(rowid - 1));
    uint8_t *cell = add_cell(&packer->pages, cell_size), *end = cell + cell_size;
    if (local < size) {
        end -= PAGE_NUMBER;
        put_32(end, add_overflow(&packer->pages, record + local, size - local));
    }
    copy_record(end - local, record, local);
    put_varint(put_varint(cell, size), rowid);
}

static void put_rows(struct leaf_packer *packer, const struct records *records)
{
    uint8_t *starts[BATCH_ROWS];
    for (size_t row = 0; row < records->count;)
        for (size_t end = records_encode(records, row, &packer->pages.encoded, starts); row < end; row++)
            put_row(packer, (uint64_t)records->rowids[row], starts[row], records->sizes[row]);
}

/* Behind the room for a page's number, if the caller asks for that. */
static inline uint8_t *add_entry(struct packer *packer, size_t before, const uint8_t *record, size_t size)
{
    assert(PAGE_NUMBER + 1 + size + POINTER <= LONGEST_DIVIDER);
    uint8_t *cell = add_cell(packer, before + 1 + size);
    if (record)
        copy_record(cell + before + 1, record, size);
    cell[before] = (uint8_t)size;
    return cell;
}

static void pack_entries(struct leaf_packer *packer, const struct records *records, size_t first)
{
    uint8_t *starts[BATCH_ROWS] = {0};
    if (packer->leaves)
        records_encode(records, 0, &packer->pages.encoded, starts);
    for (size_t row = 0, entry = first; row < records->count; row++, entry++) {
        bool divides = !packer->leaf_count || (packer->pages.room < 2 * LONGEST_DIVIDER && entry + 1 < packer->end);
        if (divides)
            begin_leaf(packer, (int64_t)entry);
        if (!divides || !entry)
            add_entry(&packer->pages, 0, starts[row], records->sizes[row]);
    }
}

static void fetch(const struct btree_run *run, size_t first, size_t count, struct records *records)
{
    records_begin(records, count);
    run->fetch(run->context, first, records);
    records_end(records);
}

static void pack_run(struct leaf_packer *packer, const struct btree_run *run, size_t first)
{
    struct records records;
    for (; first < packer->end; first += records.count) {
        fetch(run, first, MIN(packer->end - first, BATCH_ROWS), &records);
        if (packer->pages.tree->kind == TREE_INDEX)
            pack_entries(packer, &records, first);
        else
            (packer->leaves ? put_rows : measure_rows)(packer, &records);
    }
}

static void measure_chunk(void *context, size_t chunk, struct buffer *unused)
{
    (void)unused;
    const struct btree_run *run = context;
    struct leaf_packer packer = {{.tree = run->placement->tree}, .end = chunk_start(run, chunk + 1)};
    pack_run(&packer, run, chunk_start(run, chunk));
    close_leaf(&packer);
    run->placement->chunks[chunk] = (struct btree_chunk){packer.pages.next_page, packer.leaf_count};
}

static void fill_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct btree_run *run = context;
    const struct placement *placement = run->placement;
    struct leaf_packer packer = {
        {placement->tree, out, placement->chunks[chunk].pages, .encoded = {.memory = out->memory}},
        placement->leaves + placement->chunks[chunk].leaves,
        .end = chunk_start(run, chunk + 1)};
    pack_run(&packer, run, chunk_start(run, chunk));
    close_leaf(&packer);
    assert(packer.pages.next_page == placement->chunks[chunk + 1].pages);
    flush(&packer.pages);
    buffer_free(&packer.pages.encoded);
}

static void set_aside(struct page_file *file, size_t pages)
{
    if (pages + 2 > MOST_PAGES - file->pages)
        memory_exhausted(file->memory, "a database would be larger than 4 TiB; choose a part with --steps");
    file->pages += (uint32_t)pages;
}

void btree_place(struct btree *tree, struct btree_run *run, struct worker *worker)
{
    struct page_file *file = tree->file;
    size_t chunks = count_chunks(run);
    struct placement *placement =
        memory_alloc(file->memory, sizeof *placement + (chunks + 1) * sizeof *placement->chunks, 1);
    *placement = (struct placement){tree, .earlier = tree->latest};
    run->placement = tree->latest = placement;
    workers_loop(worker, file->memory, &(struct chunk_loop){chunks, measure_chunk, NULL, run});
    for (struct btree_chunk *chunk = placement->chunks; chunk <= placement->chunks + chunks; chunk++) {
        struct btree_chunk counts = *chunk;
        *chunk = (struct btree_chunk){file->pages, placement->leaf_count};
        set_aside(file, counts.pages);
        placement->leaf_count += counts.leaves;
    }
    placement->leaves = ALLOCATE(file->memory, struct btree_child, placement->leaf_count);
}

void btree_fill(struct btree_run *run, struct worker *worker)
{
    if (run->placement)
        workers_loop(worker, run->placement->tree->file->memory,
                     &(struct chunk_loop){count_chunks(run), fill_chunk, NULL, run});
}

static void add_divider(struct packer *packer, uint32_t left_page, int64_t divider)
{
    uint8_t *cell, *starts[BATCH_ROWS];
    if (packer->tree->kind == TREE_INDEX) {
        struct records records;
        fetch(packer->tree->entries, (size_t)divider, 1, &records);
        records_encode(&records, 0, &packer->encoded, starts);
        cell = add_entry(packer, PAGE_NUMBER, *starts, *records.sizes);
    } else {
        cell = add_cell(packer, PAGE_NUMBER + varint_size((uint64_t)divider));
        put_varint(cell + PAGE_NUMBER, (uint64_t)divider);
    }
    put_32(cell, left_page);
}

/* Overwrites the children, of which there are at least two. Leaves the root open, and returns its rightmost child. */
static uint32_t pack_levels(struct packer *packer, struct btree_child *children, size_t count)
{
    size_t parents = 0;
    uint32_t previous = children[0].page;
    open_page(packer, INTERIOR_HEADER);
    for (size_t i = 1; i < count; i++) {
        struct btree_child child = children[i];
        if (packer->room < 2 * LONGEST_DIVIDER && i + 1 < count) {
            children[parents++].page = close_page(packer, previous);
            children[parents].divider = child.divider;
            open_page(packer, INTERIOR_HEADER);
        } else {
            add_divider(packer, previous, child.divider);
        }
        previous = child.page;
    }
    if (!parents)
        return previous;
    children[parents++].page = close_page(packer, previous);
    return pack_levels(packer, children, parents);
}

static struct btree_child *gather_leaves(const struct btree *tree, size_t *count)
{
    *count = 0;
    for (const struct placement *placement = tree->latest; placement; placement = placement->earlier)
        *count += placement->leaf_count;
    struct btree_child *leaves = ALLOCATE(tree->file->memory, struct btree_child, *count);
    size_t left = *count;
    for (const struct placement *placement = tree->latest; left; placement = placement->earlier) {
        left -= placement->leaf_count;
        memcpy(leaves + left, placement->leaves, placement->leaf_count * sizeof *leaves);
    }
    return leaves;
}

void btree_free(struct btree *tree)
{
    while (tree->latest) {
        struct placement *placement = tree->latest;
        tree->latest = placement->earlier;
        memory_free(tree->file->memory, placement->leaves);
        memory_free(tree->file->memory, placement);
    }
}

static void finish_packing(struct packer *packer)
{
    struct page_file *file = packer->tree->file;
    flush(packer);
    set_aside(file, packer->next_page - file->pages);
    buffer_free(packer->out);
    buffer_free(&packer->encoded);
}

uint32_t btree_finish(struct btree *tree)
{
    struct page_file *file = tree->file;
    struct packer packer = {tree, &(struct buffer){.memory = file->memory}, file->pages,
                            .encoded = {.memory = file->memory}};
    size_t count;
    struct btree_child *leaves = gather_leaves(tree, &count);
    btree_free(tree);
    open_page(&packer, LEAF_HEADER);
    uint32_t root = count == 1 ? leaves->page : close_page(&packer, count ? pack_levels(&packer, leaves, count) : 0);
    finish_packing(&packer);
    memory_free(file->memory, leaves);
    return root;
}

static void put_file_header(uint8_t *page, size_t pages)
{
    /* The size of a page; no write-ahead log; no reserved bytes; three fractions that must have these values. */
    static const uint8_t START[24] = "SQLite format 3\0\x10\x00\x01\x01\x00\x40\x20\x20";
    memcpy(page, START, sizeof START);
    put_32(page + 24, 1); /* changes to the file */
    put_32(page + 28, page_number(pages - 1));
    put_32(page + 40, 1);       /* changes to the schema */
    put_32(page + 44, 4);       /* the schema's format, which allows the types for 0 and 1 */
    put_32(page + 56, 1);       /* UTF-8 */
    put_32(page + 92, 1);       /* the change at which the count of pages was right */
    put_32(page + 96, 3007000); /* the first release of SQLite that wrote all these */
}

/* The schema is a table like any other, but its root is page 1, behind the file's header. */
void page_file_finish(struct page_file *file, const struct btree_run *schema)
{
    const struct btree tree = {file, .kind = TREE_SCHEMA};
    struct leaf_packer packer = {
        {&tree, &(struct buffer){.memory = file->memory}, file->pages, .encoded = {.memory = file->memory}},
        ALLOCATE(file->memory, struct btree_child, schema->count),
        .end = schema->count};
    pack_run(&packer, schema, 0);
    uint32_t rightmost = 0;
    if (packer.leaf_count > 1) {
        close_leaf(&packer);
        rightmost = pack_levels(&packer.pages, packer.leaves, packer.leaf_count);
    }
    finish_packing(&packer.pages);
    uint8_t page[PAGE] = {0};
    put_file_header(page, file->pages);
    lay_out(&packer.pages, page, FILE_HEADER, rightmost);
    write_pages(file, 1, page, PAGE);
    memory_free(file->memory, packer.leaves);
}
