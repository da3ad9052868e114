#include "base/archive/listing.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/sort.h"

static Text keep_name(Listing *listing, Text name)
{
    return arena_keep(&listing->names, text_head(name, MIN(text_find_char(name, '\0'), PATH_MAX)));
}

void listing_add(Listing *listing, const Stream *archive, Member member)
{
    member.name = keep_name(listing, member.name);
    member.target = keep_name(listing, member.target);
    member.offset = MIN(member.offset, stream_size(archive));
    const uint64_t left = stream_size(archive) - member.offset;
    member.is_cut_off |= member.stored_size > left;
    member.stored_size = MIN(member.stored_size, left);
    if (member.kind != MEMBER_DEFLATED)
        member.size = member.stored_size;
    column_push(&listing->members, member);
}

void listing_free(Listing *listing)
{
    column_free(&listing->members);
    arena_free(&listing->names);
}

/* Goes on from the plain path in `place`. */
static void walk(Buffer *place, Text path)
{
    while (path.size) {
        const Text step = text_split(&path, '/');
        if (text_is(step, "..")) {
            const size_t slash = text_find_last(buffer_text(place), '/');
            buffer_cut(place, slash == TEXT_NOT_FOUND ? 0 : slash);
        } else if (step.size && !text_is(step, ".")) {
            buffer_add(place, place->count ? TEXT("/") : TEXT(""));
            buffer_add(place, step);
        }
    }
}

static int compare_members(const void *first, const void *second)
{
    const Member *a = first, *b = second;
    const int order = strcmp(a->name.at, b->name.at);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

void listing_arrange(Listing *listing)
{
    Member *members = listing->members.at;
    const size_t count = listing->members.count;
    Buffer plain = { 0 };
    for (size_t i = 0; i < count; i++) {
        buffer_cut(&plain, 0);
        walk(&plain, members[i].name);
        if (plain.count != members[i].name.size)
            members[i].name = keep_name(listing, buffer_text(&plain));
    }
    buffer_free(&plain);
    if (count)
        qsort(members, count, sizeof *members, compare_members);
    listing->members.count = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].name.size &&
            (i + 1 == count || !text_equal(members[i].name, members[i + 1].name)))
            members[listing->members.count++] = members[i];
}

/* The first member whose name does not sort before `name`, if it starts so. */
static const Member *first_from(const Listing *listing, Buffer *name)
{
    const char *wanted = buffer_string(name);
    const Member *members = listing->members.at;
    size_t low = 0;
    BISECT(low, listing->members.count, strcmp(members[low].name.at, wanted) < 0);
    return low < listing->members.count && text_starts(members[low].name, wanted) ? &members[low]
                                                                                  : NULL;
}

static const Member *find_from(const Listing *listing, Text directory, Text path)
{
    Buffer plain = { 0 };
    walk(&plain, directory);
    walk(&plain, path);
    const Member *member = first_from(listing, &plain);
    const bool is_same = member && member->name.size == plain.count;
    buffer_free(&plain);
    return is_same ? member : NULL;
}

static const Member *target_of(const Listing *listing, const Member *link)
{
    if (link->kind == MEMBER_HARD_LINK)
        return find_from(listing, TEXT(""), link->target);
    return link->kind == MEMBER_SYMBOLIC_LINK && !text_starts(link->target, "/")
               ? find_from(listing, text_directory(link->name), link->target)
               : NULL;
}

const Member *listing_find(const Listing *listing, Text path, bool follows)
{
    enum { MOST_LINKS = 8 };
    const Member *member = find_from(listing, TEXT(""), path), *target;
    for (int i = 0; follows && member && i < MOST_LINKS && (target = target_of(listing, member));
         i++)
        member = target;
    return member;
}

/* Leaves in `prefix` what the names of the directory's members start with. */
static const Member *first_in(const Listing *listing, Text directory, Buffer *prefix)
{
    walk(prefix, directory);
    buffer_add(prefix, prefix->count ? TEXT("/") : TEXT(""));
    return first_from(listing, prefix);
}

bool listing_has_directory(const Listing *listing, Text path)
{
    Buffer prefix = { 0 };
    const bool has = first_in(listing, path, &prefix) || !prefix.count;
    buffer_free(&prefix);
    return has;
}

void listing_entries(const Listing *listing, Text directory, TextColumn *names)
{
    Buffer prefix = { 0 };
    for (const Member *member = first_in(listing, directory, &prefix);
         member && member <= column_last(&listing->members) &&
         text_starts(member->name, buffer_string(&prefix));
         member++) {
        Text rest = text_from(member->name, prefix.count);
        const Text name = text_split(&rest, '/');
        if (!names->count || !text_equal(name, *column_last(names)))
            column_push(names, name);
    }
    buffer_free(&prefix);
}
