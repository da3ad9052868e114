/* Nothing in the columns is validated, so their bytes must be the ones that were written. A
 * checksum proves that, but reading a large file takes seconds. So the header also holds the time
 * of modification that the file was given, and a large file that still has it is taken on trust. */
#include "load/column_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/mapping.h"
#include "base/pages.h"

#define MAGIC "tracepane cache"

enum { MAX_COLUMNS = 160, ALIGNMENT = 64, BLOCK = 2 << 20, ALWAYS_CHECKED = 32 << 20 };

typedef struct {
    uint64_t header_checksum; /* of all that follows it in the header */
    char magic[sizeof MAGIC];
    ColumnFileLabel label;
    uint64_t checksum;
    int64_t sealed_seconds;
    TraceFacts facts;
    uint64_t counts[MAX_COLUMNS];
} Header;

static uint64_t aligned(uint64_t offset)
{
    return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static Text column_bytes(const ColumnSlot *slot)
{
    return (Text){ slot->column->at, slot->column->count * slot->element_size };
}

uint64_t column_file_size(const ColumnSlots *slots)
{
    uint64_t size = aligned(sizeof(Header));
    for (size_t i = 0; i < slots->count; i++)
        size += aligned(column_bytes(&slots->at[i]).size);
    return size;
}

static uint64_t checksum_header(const Header *header)
{
    return text_hash(text_from((Text){ (const char *)header, sizeof *header }, sizeof(uint64_t)));
}

typedef struct {
    Text bytes;
    uint64_t offset; /* in the file */
} Block;

typedef COLUMN(Block) Blocks;

static Blocks blocks_of(const ColumnSlots *slots)
{
    Blocks blocks = { 0 };
    uint64_t offset = aligned(sizeof(Header));
    for (size_t i = 0; i < slots->count; i++) {
        for (Text rest = column_bytes(&slots->at[i]); rest.size;) {
            /* Blocks end where the kernel's largest pages do, so each of those is written once. */
            const Text bytes = text_head(rest, BLOCK - offset % BLOCK);
            column_push(&blocks, (Block){ bytes, offset });
            offset += bytes.size;
            rest = text_from(rest, bytes.size);
        }
        offset = aligned(offset);
    }
    return blocks;
}

/* The file's is the sum of these. Its lanes make it four times as fast as one text_hash. */
static uint64_t checksum_block(const Block *block)
{
    uint64_t lanes[4] = { block->offset }, words[4];
    Text rest = block->bytes;
    for (; rest.size > sizeof words; rest = text_from(rest, sizeof words)) {
        memcpy(words, rest.at, sizeof words);
#pragma GCC unroll 4
        for (size_t i = 0; i < COUNT_OF(lanes); i++)
            lanes[i] = ((lanes[i] << 29 | lanes[i] >> 35) ^ words[i]) * 0x9E3779B97F4A7C15u;
    }
    lanes[0] += text_hash(rest);
    return text_hash((Text){ (const char *)lanes, sizeof lanes });
}

static bool is_all_zero(Text block)
{
    return !block.at[0] && memcmp(block.at, block.at + 1, block.size - 1) == 0;
}

/* Blocks of zeros, of which unused columns consist, become holes. */
static bool write_block(int fd, const Block *block)
{
    if (is_all_zero(block->bytes))
        return true;
    if (lseek(fd, (off_t)block->offset, SEEK_SET) < 0 ||
        !file_write(fd, block->bytes.at, block->bytes.size))
        return false;
    if (block->bytes.size == BLOCK) /* The disk may as well begin now. */
        sync_file_range(fd, (off_t)block->offset, BLOCK, SYNC_FILE_RANGE_WRITE);
    return true;
}

static bool write_columns(int fd, const ColumnSlots *slots, Header *header)
{
    for (size_t i = 0; i < slots->count; i++)
        header->counts[i] = slots->at[i].column->count;
    Blocks blocks = blocks_of(slots);
    bool is_written = true;
    for (size_t i = 0; i < blocks.count && is_written; i++) {
        header->checksum += checksum_block(&blocks.at[i]);
        is_written = write_block(fd, &blocks.at[i]);
    }
    column_free(&blocks);
    return is_written && ftruncate(fd, (off_t)column_file_size(slots)) == 0;
}

/* The time lies a little in the past, so that no later write can happen to set the same. */
static bool seal(int fd, Header *header)
{
    struct timespec times[2];
    clock_gettime(CLOCK_REALTIME, &times[0]);
    times[1] = (struct timespec){ .tv_sec = times[0].tv_sec - 2 };
    header->sealed_seconds = times[1].tv_sec;
    header->header_checksum = checksum_header(header);
    return lseek(fd, 0, SEEK_SET) == 0 && file_write(fd, header, sizeof *header) &&
           fdatasync(fd) == 0 && futimens(fd, times) == 0;
}

bool column_file_write(const char *path, ColumnFileLabel label, const TraceFacts *facts,
                       const ColumnSlots *slots, Error *error)
{
    if (slots->count > MAX_COLUMNS)
        return fail(error, "the cache has room for %d columns", MAX_COLUMNS);
    Draft draft;
    if (!draft_open(&draft, path, S_IRUSR | S_IWUSR, error))
        return false;
    Header header = { .magic = MAGIC, .label = label, .facts = *facts };
    const int fd = fileno(draft.file);
    if (write_columns(fd, slots, &header) && seal(fd, &header))
        return draft_commit(&draft, error);
    fail(error, "cannot write %s: %s", path, strerror(errno));
    draft_discard(&draft);
    return false;
}

static bool header_fits(const Header *header, uint64_t key, const ColumnSlots *slots, uint64_t size)
{
    if (memcmp(header->magic, MAGIC, sizeof MAGIC) != 0 || header->label.key != key ||
        header->header_checksum != checksum_header(header) || slots->count > MAX_COLUMNS)
        return false;
    uint64_t offset = aligned(sizeof *header);
    for (size_t i = 0; i < slots->count && offset <= size; i++) {
        if (header->counts[i] > (size - offset) / slots->at[i].element_size)
            return false;
        offset += aligned(header->counts[i] * slots->at[i].element_size);
    }
    return offset == size;
}

static void point_columns(const ColumnSlots *slots, const Header *header, char *mapping)
{
    char *at = mapping + aligned(sizeof *header);
    for (size_t i = 0; i < slots->count; i++) {
        *slots->at[i].column = (Column){ .at = at, .count = (size_t)header->counts[i] };
        at += aligned(column_bytes(&slots->at[i]).size);
    }
}

static bool contents_are_whole(const ColumnSlots *slots, const Header *header,
                               const struct stat *status)
{
    if (status->st_size > ALWAYS_CHECKED && status->st_mtim.tv_sec == header->sealed_seconds &&
        !status->st_mtim.tv_nsec)
        return true;
    uint64_t sum = 0;
    Blocks blocks = blocks_of(slots);
    for (size_t i = 0; i < blocks.count; i++)
        sum += checksum_block(&blocks.at[i]);
    column_free(&blocks);
    return sum == header->checksum;
}

/* A file that is read anyway for its checksum is copied, and nothing that is done to it later can
 * matter. Rounds `size` up to that of the block. */
static char *bring_in(int fd, size_t *size)
{
    if (*size > ALWAYS_CHECKED) {
        mapping_catch_faults();
        return pages_map(fd, *size);
    }
    const size_t wanted = *size;
    *size = (wanted + PAGES_UNIT - 1) / PAGES_UNIT * PAGES_UNIT;
    char *block = pages_grow(NULL, 0, *size);
    if (pread(fd, block, wanted, 0) == (ssize_t)wanted)
        return block;
    pages_free(block, *size);
    return NULL;
}

static bool map_descriptor(int fd, ColumnFileLabel *label, Trace *owner, const ColumnSlots *slots)
{
    struct stat status;
    Header header;
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH) || (uint64_t)status.st_size > SIZE_MAX ||
        pread(fd, &header, sizeof header, 0) != sizeof header ||
        !header_fits(&header, label->key, slots, (uint64_t)status.st_size))
        return false;
    size_t size = (size_t)status.st_size;
    char *mapping = bring_in(fd, &size);
    if (!mapping)
        return false;

    point_columns(slots, &header, mapping);
    if (!contents_are_whole(slots, &header, &status)) {
        for (size_t i = 0; i < slots->count; i++)
            column_release(slots->at[i].column);
        pages_free(mapping, size);
        return false;
    }
    *label = header.label;
    owner->facts = header.facts;
    owner->mapping = mapping;
    owner->mapping_size = size;

    /* Eviction goes by the time of last use, which many file systems do not keep unasked. */
    futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } });
    return true;
}

bool column_file_map(const char *path, ColumnFileLabel *label, Trace *owner,
                     const ColumnSlots *slots)
{
    const int fd = file_open_regular(path);
    if (fd < 0)
        return false;
    const bool mapped = map_descriptor(fd, label, owner, slots);
    close(fd);
    return mapped;
}
