/* The structs below are the layout of LMDB's data format 1, on a 64-bit little-endian machine. */
#include "arrangements/store_audit.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lmdb.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define META_MAGIC 0xBEEFC0DEU
#define NO_PAGE UINT64_MAX
#define LARGEST_FILE ((uint64_t)4 << 40)

enum { META_PAGES = 2, SMALLEST_PAGE = 4096, LARGEST_PAGE = 32768, DEEPEST_TREE = 32 };
enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4, PAGE_META = 8, NODE_OVERFLOWS = 1 };
enum { FREE_TREE, BLOCK_TREE, FREE_KEY_BYTES = 8, BLOCK_KEY_BYTES = 12 };

typedef struct PageHead {
    uint64_t number;
    uint16_t unused, kind;
    union {
        struct {
            uint16_t offsets_end, nodes_start;
        };
        uint32_t pages; /* Of an overflow. */
    };
} PageHead;

/* The key follows, and in a leaf then the value or the number of its overflow. */
typedef struct NodeHead {
    uint32_t size; /* Of the value. In a branch, this and `flags` are the child's number. */
    uint16_t flags, key_size;
} NodeHead;

typedef struct TreeHead {
    uint32_t page_size;
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
} TreeHead;

typedef struct Meta {
    PageHead head;
    uint32_t magic, version;
    uint64_t address, map_size;
    TreeHead trees[2];
    uint64_t last_page, transaction;
} Meta;

typedef struct Audit {
    const char *path;
    AuditDepth depth;
    Error *err;
    Bytes file;
    size_t page_size;
    const Meta *meta;
    uint8_t *claimed; /* A bit for each page. */

    /* The walk of one tree. */
    int tree;
    uint64_t entries;
    uint8_t least[BLOCK_KEY_BYTES]; /* No key that is still to come may be below it, */
    bool is_least_taken;            /* nor, after a leaf's key, equal. */
} Audit;

static bool damaged(const Audit *audit, uint64_t page, const char *how) {
    return error_set(audit->err, SQLSTATE_DATA_CORRUPTED,
                     "the block store \"%s\" is damaged at page %" PRIu64 ": %s", audit->path, page,
                     how);
}

static uint64_t word_at(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Each page is part of a tree, part of a value or free, and only once. */
static bool claim(Audit *audit, uint64_t referrer, uint64_t first, uint64_t count) {
    uint64_t end = audit->meta->last_page + 1;
    if (first < META_PAGES || first >= end || count > end - first)
        return damaged(audit, referrer, "it refers to a page that does not exist");
    for (uint64_t page = first; page < first + count; page++) {
        if (audit->claimed[page / 8] & 1U << page % 8)
            return damaged(audit, referrer, "it refers to a page that has another use");
        audit->claimed[page / 8] |= (uint8_t)(1U << page % 8);
    }
    return true;
}

/* Free pages, unlike these, may lie beyond the end of the file. */
static const PageHead *take_pages(Audit *audit, uint64_t referrer, uint64_t first, uint64_t count) {
    if (!claim(audit, referrer, first, count)) return NULL;
    if (first + count <= audit->file.len / audit->page_size)
        return (const PageHead *)(audit->file.ptr + first * audit->page_size);
    damaged(audit, first, "the file ends before it");
    return NULL;
}

/* A count, and then that many pages from the highest down. */
static bool check_free_list(Audit *audit, uint64_t page, Bytes list) {
    if (list.len < 8 || word_at(list.ptr) >= list.len / 8)
        return damaged(audit, page, "a list of free pages has the wrong length");
    for (uint64_t i = 1, count = word_at(list.ptr), above = NO_PAGE; i <= count; i++) {
        uint64_t free_page = word_at(list.ptr + i * 8);
        if (free_page >= above) return damaged(audit, page, "its free pages are out of order");
        if (!claim(audit, page, free_page, 1)) return false;
        above = free_page;
    }
    return true;
}

static bool check_value(Audit *audit, uint64_t page, NodeHead node, const uint8_t *value) {
    bool is_free_list = audit->tree == FREE_TREE;
    audit->entries++;
    if (node.flags & NODE_OVERFLOWS) {
        uint64_t first = word_at(value);
        uint64_t count = (sizeof(PageHead) - 1 + node.size) / audit->page_size + 1;
        const PageHead *head = take_pages(audit, page, first, count);
        if (!head) return false;
        if (!is_free_list && audit->depth == AUDIT_TREES) return true;
        /* A free list that shrinks keeps its pages. */
        if (head->number != first || head->kind != PAGE_OVERFLOW || head->pages < count ||
            (head->pages > count &&
             !(is_free_list && claim(audit, first, first + count, head->pages - count))))
            return damaged(audit, first, "its header is wrong");
        value = (const uint8_t *)(head + 1);
    }
    return !is_free_list || check_free_list(audit, page, bytes_of(value, node.size));
}

static bool check_key(Audit *audit, uint64_t page, Bytes stored, bool is_leaf) {
    uint8_t key[BLOCK_KEY_BYTES] = {0};
    if (stored.len != (audit->tree == FREE_TREE ? FREE_KEY_BYTES : BLOCK_KEY_BYTES))
        return damaged(audit, page, "a key has the wrong size");
    for (size_t i = 0; i < stored.len; i++)
        key[i] = stored.ptr[audit->tree == FREE_TREE ? stored.len - 1 - i : i];
    if (memcmp(key, audit->least, sizeof key) < audit->is_least_taken)
        return damaged(audit, page, "its keys are out of order");
    memcpy(audit->least, key, sizeof key);
    audit->is_least_taken = is_leaf;
    return true;
}

static bool walk(Audit *audit, uint64_t referrer, uint64_t number, int height);

/* Adds the node's size to `used`. */
static bool check_node(Audit *audit, const PageHead *page, size_t position, int height,
                       size_t *used) {
    size_t offset = ((const uint16_t *)(page + 1))[position];
    NodeHead node;
    if (offset < page->nodes_start || offset + sizeof node > audit->page_size)
        return damaged(audit, page->number, "an entry is out of place");
    memcpy(&node, (const uint8_t *)page + offset, sizeof node);
    bool is_leaf = height == 1;
    size_t value_size = !is_leaf ? 0 : node.flags & NODE_OVERFLOWS ? sizeof(uint64_t) : node.size;
    size_t size = sizeof node + node.key_size + value_size;
    if (offset + size > audit->page_size || (is_leaf && node.flags > NODE_OVERFLOWS))
        return damaged(audit, page->number, "an entry is malformed");
    *used += size + size % 2;
    Bytes key = bytes_of((const uint8_t *)page + offset + sizeof node, node.key_size);
    /* A branch's first key is never read. */
    if ((is_leaf || position) && !check_key(audit, page->number, key, is_leaf)) return false;
    if (is_leaf) return check_value(audit, page->number, node, key.ptr + key.len);
    return walk(audit, page->number, node.size | (uint64_t)node.flags << 32, height - 1);
}

static bool walk(Audit *audit, uint64_t referrer, uint64_t number, int height) {
    const PageHead *page = take_pages(audit, referrer, number, 1);
    if (!page) return false;
    if (page->number != number || page->kind != (height == 1 ? PAGE_LEAF : PAGE_BRANCH) ||
        page->offsets_end <= sizeof *page || page->offsets_end % 2 ||
        page->offsets_end > page->nodes_start || page->nodes_start > audit->page_size)
        return damaged(audit, number, "its header is wrong");
    size_t used = 0;
    for (size_t i = 0; i < (page->offsets_end - sizeof *page) / sizeof(uint16_t); i++)
        if (!check_node(audit, page, i, height, &used)) return false;
    return used == audit->page_size - page->nodes_start ||
           damaged(audit, number, "its entries do not add up");
}

static bool check_tree(Audit *audit, int which) {
    const TreeHead *tree = &audit->meta->trees[which];
    uint64_t page = audit->meta->head.number;
    audit->tree = which;
    audit->entries = audit->is_least_taken = 0;
    memset(audit->least, 0, sizeof audit->least);
    if ((tree->flags & ~MDB_NOSUBDIR) != (which == FREE_TREE ? MDB_INTEGERKEY : 0) ||
        tree->depth > DEEPEST_TREE || !tree->depth != (tree->root == NO_PAGE))
        return damaged(audit, page, "its header is wrong");
    if (tree->depth && !walk(audit, page, tree->root, tree->depth)) return false;
    return audit->entries == tree->entries || damaged(audit, page, "its entries do not add up");
}

static const Meta *read_meta(const Audit *audit, uint64_t number) {
    size_t offset = number * audit->page_size;
    if (offset + sizeof(Meta) > audit->file.len) {
        damaged(audit, number, "the file ends before it");
        return NULL;
    }
    const Meta *meta = (const Meta *)(audit->file.ptr + offset);
    size_t size = meta->trees[FREE_TREE].page_size;
    if (meta->head.number == number && meta->head.kind == PAGE_META && meta->magic == META_MAGIC &&
        meta->version == 1 && size >= SMALLEST_PAGE && size <= LARGEST_PAGE &&
        !(size & (size - 1)) && (!number || size == audit->page_size) &&
        meta->last_page < LARGEST_FILE / size &&
        (!meta->transaction || meta->transaction % META_PAGES == number))
        return meta;
    damaged(audit, number, "its header is wrong");
    return NULL;
}

/* Transactions write the two in turn. */
static bool choose_meta(Audit *audit) {
    const Meta *even = read_meta(audit, 0);
    if (!even) return false;
    audit->page_size = even->trees[FREE_TREE].page_size;
    const Meta *odd = read_meta(audit, 1);
    if (!odd) return false;
    audit->meta = odd->transaction > even->transaction ? odd : even;
    return audit->meta->transaction - MIN(even->transaction, odd->transaction) <= 1 ||
           damaged(audit, audit->meta->head.number, "it does not follow the other header");
}

static bool check_file(Audit *audit) {
    if (!choose_meta(audit)) return false;
    audit->claimed = mem_zalloc(audit->meta->last_page / 8 + 1);
    bool ok = check_tree(audit, BLOCK_TREE) && check_tree(audit, FREE_TREE);
    free(audit->claimed);
    return ok;
}

static bool check_mapped(Audit *audit, int fd) {
    struct stat status;
    if (fstat(fd, &status)) return error_errno(audit->err, "could not read \"%s\"", audit->path);
    size_t size = (size_t)status.st_size;
    if (!size) return true;
    void *map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED) return error_errno(audit->err, "could not read \"%s\"", audit->path);
    if (audit->depth == AUDIT_TREES) madvise(map, size, MADV_RANDOM);
    audit->file = bytes_of(map, size);
    bool ok = check_file(audit);
    munmap(map, size);
    return ok;
}

bool store_audit(const char *path, AuditDepth depth, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno == ENOENT || error_errno(err, "could not open \"%s\"", path);
    bool ok = check_mapped(&(Audit){path, depth, err}, fd);
    close(fd);
    return ok;
}
