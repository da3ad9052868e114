/* What a zip or tar archive holds, and where. */
#pragma once

#include "base/arena.h"
#include "base/stream.h"

enum { MAX_MEMBERS = 1000000 };

typedef enum {
    MEMBER_STORED,
    MEMBER_DEFLATED,
    MEMBER_UNREADABLE, /* a file all the same; `why_not` has the cause */
    MEMBER_SYMBOLIC_LINK,
    MEMBER_HARD_LINK,
    MEMBER_SPECIAL, /* a device or a FIFO */
} MemberKind;

typedef struct {
    Text name, target; /* as the archive spells them; the latter is a link's */
    MemberKind kind;
    const char *why_not;
    uint64_t offset, stored_size; /* of its bytes, which all lie in the archive */
    uint64_t size;
    uint32_t checksum; /* if deflated */
    int64_t modified;  /* seconds since 1970 */
    bool is_cut_off;
} Member;

/* Start with zeros. Directories are left out, since the names imply them. */
typedef struct {
    COLUMN(Member) members;
    Arena names;
    const char *damage; /* why members may be missing, or NULL */
} Listing;

bool zip_begins(Text head);
bool tar_begins(Text head);

/* These take a seekable stream, and stop at the first member past MAX_MEMBERS. */
void zip_list(const Stream *archive, Listing *listing);
void tar_list(const Stream *archive, Listing *listing);

/* Adds a member with copies of its names, and cuts it to the archive's size. */
void listing_add(Listing *listing, const Stream *archive, Member member);
void listing_free(Listing *listing);

/* Makes the names relative paths without `.` and `..`, and sorts by them. Of members with one name
 * the last stays, as it would on disk. */
void listing_arrange(Listing *listing);

/* The rest need an arranged listing. They take any spelling of a path, and never leave the top. */

/* NULL if there is none. With `follows`, a link gives the member that it leads to, if any. */
const Member *listing_find(const Listing *listing, Text path, bool follows);

bool listing_has_directory(const Listing *listing, Text path);

typedef COLUMN(Text) TextColumn;

/* Appends the names of a directory's entries. */
void listing_entries(const Listing *listing, Text directory, TextColumn *names);
