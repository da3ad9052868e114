/* A zip archive has a header before each member, and a directory of them all at its end. The
 * directory is the authority; the headers serve if it is lost. */
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "base/alloc.h"
#include "base/archive/listing.h"
#include "base/cursor.h"

#define HEADER_MAGIC "PK\3\4"
#define ENTRY_MAGIC "PK\1\2"
#define END_MAGIC "PK\5\6"
#define LOCATOR_MAGIC "PK\6\7" /* of zip64's end */
#define DESCRIPTOR_MAGIC "PK\7\10"

enum { MAGIC_SIZE = 4, HEADER_SIZE = 30, ENTRY_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20 };
enum { LONGEST_FIELD = 65535, WINDOW = 2 * LONGEST_FIELD };
enum { FLAG_ENCRYPTED = 1, FLAG_SIZES_FOLLOW = 8 };
enum { METHOD_STORED = 0, METHOD_DEFLATED = 8 };
enum { EXTRA_ZIP64 = 1, EXTRA_TIMES = 0x5455 };

typedef struct {
    const Stream *archive;
    Listing *listing;
    uint32_t time_bits; /* the latest, since mktime is slow and times repeat */
    int64_t time;
    char window[WINDOW];
} Zip;

/* What a header and an entry of the directory have in common. */
typedef struct {
    Member member;
    uint16_t flags, name_size, extra_size;
    uint64_t header_offset;
    bool is_zip64;
} Entry;

bool zip_begins(Text head)
{
    return text_starts(head, HEADER_MAGIC) || text_starts(head, END_MAGIC);
}

/* Valid until the next call. */
static Text bytes_at(Zip *zip, uint64_t offset, size_t size)
{
    return (Text){ zip->window, stream_read_at(zip->archive, offset, zip->window, size) };
}

/* What follows the magic, which has failed if that is not there. */
static Cursor record_at(Zip *zip, uint64_t offset, size_t size, const char *magic)
{
    Cursor record = cursor_on(bytes_at(zip, offset, size), false);
    if (!text_is(cursor_bytes(&record, MAGIC_SIZE), magic))
        cursor_fail(&record);
    return record;
}

/* In the zone of whoever made the archive, which is not stated. */
static int64_t dos_time(Zip *zip, uint32_t bits)
{
    struct tm parts = { .tm_sec = (int)(bits & 31) * 2,
                        .tm_min = (int)(bits >> 5 & 63),
                        .tm_hour = (int)(bits >> 11 & 31),
                        .tm_mday = (int)(bits >> 16 & 31),
                        .tm_mon = (int)(bits >> 21 & 15) - 1,
                        .tm_year = (int)(bits >> 25) + 80,
                        .tm_isdst = -1 };
    if (bits != zip->time_bits)
        zip->time = mktime(&parts);
    zip->time_bits = bits;
    return zip->time;
}

static Entry take_entry(Zip *zip, Cursor *record)
{
    Entry entry = { 0 };
    Member *member = &entry.member;
    cursor_skip(record, 2); /* the version needed */
    entry.flags = cursor_u16(record);
    const uint16_t method = cursor_u16(record);
    member->modified = dos_time(zip, cursor_u32(record));
    member->checksum = cursor_u32(record);
    member->stored_size = cursor_u32(record);
    member->size = cursor_u32(record);
    entry.name_size = cursor_u16(record);
    entry.extra_size = cursor_u16(record);
    if (entry.flags & FLAG_ENCRYPTED)
        member->why_not = "it is encrypted; unpack the archive with its password";
    else if (method != METHOD_STORED && method != METHOD_DEFLATED)
        member->why_not = "it is compressed by another method than deflate; unpack the archive";
    member->kind = member->why_not           ? MEMBER_UNREADABLE
                   : method == METHOD_STORED ? MEMBER_STORED
                                             : MEMBER_DEFLATED;
    return entry;
}

/* The name stays in the window. Some programs of Windows write backslashes in it. */
static bool read_name_and_extras(Zip *zip, uint64_t offset, Entry *entry)
{
    Member *member = &entry->member;
    Cursor rest = cursor_on(bytes_at(zip, offset, entry->name_size + entry->extra_size), false);
    member->name = cursor_bytes(&rest, entry->name_size);
    for (size_t i = 0; i < member->name.size; i++)
        if (zip->window[i] == '\\')
            zip->window[i] = '/';
    const bool is_whole = !rest.failed && cursor_left(&rest) == entry->extra_size;
    while (cursor_left(&rest)) {
        const uint16_t kind = cursor_u16(&rest);
        Cursor extra = cursor_part(&rest, cursor_u16(&rest), 1);
        uint64_t *wide[] = { &member->size, &member->stored_size, &entry->header_offset };
        entry->is_zip64 |= kind == EXTRA_ZIP64;
        for (size_t i = 0; kind == EXTRA_ZIP64 && i < COUNT_OF(wide); i++)
            if (*wide[i] == UINT32_MAX)
                *wide[i] = cursor_u64(&extra);
        if (kind == EXTRA_TIMES && cursor_u8(&extra) & 1)
            member->modified = cursor_u32(&extra);
    }
    return is_whole;
}

/* ---- By the directory ---- */

static bool find_directory(Zip *zip, uint64_t *start, uint64_t *size)
{
    const uint64_t whole = stream_size(zip->archive);
    const Text tail = bytes_at(zip, whole - MIN(whole, END_SIZE + LONGEST_FIELD), WINDOW);
    size_t back = END_SIZE;
    while (back <= tail.size && !text_starts(text_from(tail, tail.size - back), END_MAGIC))
        back++;
    if (back > tail.size)
        return false;
    Cursor end = record_at(zip, whole - back, END_SIZE, END_MAGIC);
    cursor_skip(&end, 8); /* disks and counts */
    *size = cursor_u32(&end);
    *start = cursor_u32(&end);

    Cursor locator = record_at(zip, whole - back - LOCATOR_SIZE, LOCATOR_SIZE, LOCATOR_MAGIC);
    cursor_skip(&locator, 4); /* disk */
    if (!locator.failed) {
        enum { TO_SIZE = 40 };
        end = cursor_on(bytes_at(zip, cursor_u64(&locator) + TO_SIZE, 16), false);
        *size = cursor_u64(&end);
        *start = cursor_u64(&end);
    }
    /* Else it ends a zip archive that is stored in this one, which was cut off after it. */
    return *start <= whole && *size <= whole - *start && (*start || whole == back);
}

/* The header's name and extras need not be as long as the directory's. */
static uint64_t bytes_offset(const Zip *zip, uint64_t header_offset)
{
    char header[HEADER_SIZE] = { 0 };
    stream_read_at(zip->archive, header_offset, header, sizeof header);
    Cursor sizes = cursor_on((Text){ header + HEADER_SIZE - 4, 4 }, false);
    const uint64_t name_end = header_offset + HEADER_SIZE + cursor_u16(&sizes);
    return name_end + cursor_u16(&sizes);
}

/* Moves `offset` on to the next entry. */
static bool read_entry(Zip *zip, uint64_t *offset)
{
    Cursor record = record_at(zip, *offset, ENTRY_SIZE, ENTRY_MAGIC);
    cursor_skip(&record, 2); /* the maker's version */
    Entry entry = take_entry(zip, &record);
    const uint16_t comment_size = cursor_u16(&record);
    cursor_skip(&record, 6); /* disk, and attributes that are not Unix's */
    const uint16_t mode = cursor_u16(&record);
    entry.header_offset = cursor_u32(&record);
    if (record.failed || !read_name_and_extras(zip, *offset + ENTRY_SIZE, &entry))
        return false;
    *offset += (uint64_t)ENTRY_SIZE + entry.name_size + entry.extra_size + comment_size;

    Member *member = &entry.member;
    char target[PATH_MAX];
    member->offset = bytes_offset(zip, entry.header_offset);
    if (S_ISLNK(mode)) {
        const size_t size = member->kind == MEMBER_STORED ? MIN(member->size, sizeof target) : 0;
        member->target =
            (Text){ target, stream_read_at(zip->archive, member->offset, target, size) };
        member->kind = MEMBER_SYMBOLIC_LINK;
    }
    if (!text_ends(member->name, "/"))
        listing_add(zip->listing, zip->archive, *member);
    return true;
}

static bool list_by_directory(Zip *zip)
{
    uint64_t start, size;
    if (!find_directory(zip, &start, &size))
        return false;
    for (uint64_t at = start; at < start + size && zip->listing->members.count <= MAX_MEMBERS;)
        if (!read_entry(zip, &at))
            return false;
    return true;
}

/* ---- By the headers ---- */

/* A writer that cannot seek puts the sizes after the bytes. They are known by their magic, and by
 * stating how far they are from the start. Returns where they end. */
static uint64_t find_sizes(Zip *zip, Member *member, bool is_zip64)
{
    Text bytes;
    for (uint64_t at = member->offset; (bytes = bytes_at(zip, at, 4096)).size >= MAGIC_SIZE;) {
        const size_t found = text_find(bytes, DESCRIPTOR_MAGIC);
        if (found == TEXT_NOT_FOUND) {
            at += bytes.size - MAGIC_SIZE + 1;
            continue;
        }
        at += found;
        member->stored_size = at - member->offset;
        const size_t width = is_zip64 || member->stored_size >= UINT32_MAX ? 8 : 4;
        Cursor sizes = record_at(zip, at, 8 + 2 * width, DESCRIPTOR_MAGIC);
        member->checksum = cursor_u32(&sizes);
        const bool is_it = cursor_word(&sizes, width) == member->stored_size;
        member->size = cursor_word(&sizes, width);
        if (is_it && !sizes.failed)
            return at + 8 + 2 * width;
        at++;
    }
    member->size = member->stored_size = stream_size(zip->archive) - member->offset;
    member->is_cut_off = true;
    return stream_size(zip->archive);
}

static void list_by_headers(Zip *zip)
{
    Listing *listing = zip->listing;
    for (uint64_t offset = 0; listing->members.count <= MAX_MEMBERS;) {
        Cursor record = record_at(zip, offset, HEADER_SIZE, HEADER_MAGIC);
        Entry entry = take_entry(zip, &record);
        if (record.failed || !read_name_and_extras(zip, offset + HEADER_SIZE, &entry))
            return;
        entry.member.offset = offset + HEADER_SIZE + entry.name_size + entry.extra_size;
        listing_add(listing, zip->archive, entry.member);
        Member *member = column_last(&listing->members);
        offset = entry.flags & FLAG_SIZES_FOLLOW ? find_sizes(zip, member, entry.is_zip64)
                                                 : member->offset + member->stored_size;
        listing->members.count -= text_ends(member->name, "/");
    }
}

void zip_list(const Stream *archive, Listing *listing)
{
    Zip *zip = ALLOC(Zip, 1);
    zip->archive = archive;
    zip->listing = listing;
    if (!list_by_directory(zip)) {
        listing->members.count = 0;
        listing->damage = "the archive is cut off or damaged";
        list_by_headers(zip);
    }
    free(zip);
}
