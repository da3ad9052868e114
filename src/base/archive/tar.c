/* A tar archive is a header of one block before each member. What a header has no room for stands
 * in a member of its own before it, in GNU's way or in that of pax. */
#include "base/alloc.h"
#include "base/archive/listing.h"

enum { BLOCK = 512, LARGEST_EXTENSION = 1 << 20 };

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8], type;
    char target[100], magic[6], version[2], user_names[64], device[16], prefix[155], unused[12];
} Header;

/* What the members before the next have said of it. */
typedef struct {
    Buffer name, target;
    int64_t size;
    bool has_size, is_sparse;
} Extension;

#define FIELD(array) ((Text){ array, strnlen(array, sizeof(array)) })
#define NUMBER(array) number_in(array, sizeof(array))

/* Octal, or binary if the top bit is set. */
static int64_t number_in(const char *field, size_t size)
{
    uint64_t value = 0;
    if (field[0] & 0x80) {
        for (size_t i = 1; i < size; i++)
            value = value << 8 | (uint8_t)field[i];
        return (int64_t)(value & INT64_MAX);
    }
    const Text digits = text_trim((Text){ field, size });
    for (size_t i = 0; i < digits.size && is_digit(digits.at[i]); i++)
        value = value * 8 + (uint64_t)(digits.at[i] - '0');
    return (int64_t)value;
}

static int64_t sum_of(const void *bytes, size_t size)
{
    int64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += ((const uint8_t *)bytes)[i];
    return sum;
}

static bool is_sound(const Header *header)
{
    const int64_t blanks = ' ' * sizeof header->checksum;
    return NUMBER(header->checksum) ==
           sum_of(header, BLOCK) - sum_of(header->checksum, sizeof header->checksum) + blanks;
}

bool tar_begins(Text head)
{
    const Header *header = (const Header *)head.at;
    return head.size >= BLOCK && memchr(header, '\0', BLOCK) && is_sound(header);
}

static void replace(Buffer *buffer, Text text)
{
    buffer_cut(buffer, 0);
    buffer_add(buffer, text);
}

/* Each is "LENGTH KEY=VALUE\n". */
static void read_pax_records(Text records, Extension *next)
{
    Text rest = records;
    for (int64_t length; text_to_int(text_split(&rest, ' '), &length) && length > 0;
         rest = records = text_from(records, (size_t)length)) {
        Text value = text_head(records, (size_t)length - 1);
        text_split(&value, ' ');
        const Text key = text_split(&value, '=');
        if (text_is(key, "GNU.sparse.name") || (text_is(key, "path") && !next->is_sparse))
            replace(&next->name, value);
        else if (text_is(key, "linkpath"))
            replace(&next->target, value);
        else if (text_is(key, "size"))
            next->has_size = text_to_int(value, &next->size) && next->size >= 0;
        next->is_sparse |= text_starts(key, "GNU.sparse.");
    }
}

static void read_extension(const Stream *archive, const Header *header, uint64_t offset,
                           Extension *next)
{
    const size_t size = (size_t)MIN(NUMBER(header->size), LARGEST_EXTENSION);
    char *bytes = ALLOC(char, size);
    const Text text = { bytes, stream_read_at(archive, offset, bytes, size) };
    if (header->type == 'x')
        read_pax_records(text, next);
    else if (header->type != 'g')
        replace(header->type == 'L' ? &next->name : &next->target, text);
    free(bytes);
}

/* GNU's map of the holes in a file may go on in further blocks. */
static uint64_t skip_sparse_map(const Stream *archive, uint64_t offset)
{
    enum { FIRST_FLAG = 482, LATER_FLAG = 504 };
    char goes_on;
    for (uint64_t flag = offset - BLOCK + FIRST_FLAG;
         stream_read_at(archive, flag, &goes_on, 1) && goes_on; offset += BLOCK)
        flag = offset + LATER_FLAG;
    return offset;
}

static MemberKind kind_of(const Header *header, const Extension *next)
{
    switch (header->type) {
    case '1': return MEMBER_HARD_LINK;
    case '2': return MEMBER_SYMBOLIC_LINK;
    case '\0':
    case '0':
    case '7': return next->is_sparse ? MEMBER_UNREADABLE : MEMBER_STORED;
    case 'S': return MEMBER_UNREADABLE;
    default: return MEMBER_SPECIAL;
    }
}

/* Returns where its bytes end. */
static uint64_t read_member(const Stream *archive, const Header *header, uint64_t offset,
                            Extension *next, Listing *listing)
{
    if (!next->name.count) {
        if (text_is(FIELD(header->magic), "ustar") && header->prefix[0])
            buffer_printf(&next->name, "%.*s/", TEXT_ARG(FIELD(header->prefix)));
        buffer_add(&next->name, FIELD(header->name));
    }
    const bool has_bytes = header->type < '1' || header->type > '6';
    const int64_t size = next->has_size ? next->size : NUMBER(header->size);
    const Member member = {
        .name = buffer_text(&next->name),
        .target = next->target.count ? buffer_text(&next->target) : FIELD(header->target),
        .kind = kind_of(header, next),
        .why_not = "it is stored as a sparse file; unpack the archive",
        .offset = header->type == 'S' ? skip_sparse_map(archive, offset) : offset,
        .stored_size = has_bytes ? (uint64_t)size : 0,
        .modified = NUMBER(header->modified),
    };
    const bool is_directory = header->type == '5' || text_ends(member.name, "/");
    if (!is_directory && header->type != 'V')
        listing_add(listing, archive, member);
    buffer_cut(&next->name, 0);
    buffer_cut(&next->target, 0);
    next->has_size = next->is_sparse = false;
    return member.offset + member.stored_size;
}

/* After damage, the next block with a right checksum is taken for a header, as tar itself does. */
void tar_list(const Stream *archive, Listing *listing)
{
    Extension next = { 0 };
    Header header;
    for (uint64_t offset = 0; listing->members.count <= MAX_MEMBERS;
         offset += (BLOCK - offset % BLOCK) % BLOCK) {
        if (stream_read_at(archive, offset, &header, BLOCK) < BLOCK) {
            listing->damage = listing->damage ? listing->damage : "the archive is cut off";
            break;
        }
        offset += BLOCK;
        if (!listing->damage && !sum_of(&header, BLOCK))
            break;
        if (!is_sound(&header)) {
            listing->damage = "the archive is damaged";
        } else if (header.type && strchr("xgLK", header.type)) {
            read_extension(archive, &header, offset, &next);
            offset += (uint64_t)NUMBER(header.size);
        } else {
            offset = read_member(archive, &header, offset, &next, listing);
        }
    }
    buffer_free(&next.name);
    buffer_free(&next.target);
}
