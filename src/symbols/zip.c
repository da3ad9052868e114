/* Reads the central directory of a ZIP archive. */
#include "symbols/zip.h"

enum {
    END_MAGIC = 0x06054B50,
    END_SIZE = 22,
    END_DIRECTORY_OFFSET = 16,
    MAX_COMMENT = 65535,
    ENTRY_MAGIC = 0x02014B50,
    LOCAL_NAME_SIZE_OFFSET = 26,
    METHOD_STORED = 0,
};

ZipReader zip_open(Text archive)
{
    ZipReader zip = { archive, cursor_on(TEXT(""), false) };
    for (size_t back = END_SIZE; back <= archive.size && back <= END_SIZE + MAX_COMMENT; back++) {
        Cursor end = cursor_on(text_from(archive, archive.size - back), false);
        if (cursor_u32(&end) == END_MAGIC) {
            cursor_skip(&end, END_DIRECTORY_OFFSET - 4);
            zip.directory = cursor_on(text_from(archive, cursor_u32(&end)), false);
            break;
        }
    }
    return zip;
}

bool zip_next(ZipReader *zip, Text *name, Text *content)
{
    Cursor *entry = &zip->directory;
    while (cursor_u32(entry) == ENTRY_MAGIC) {
        cursor_skip(entry, 6); /* versions, flags */
        const uint16_t method = cursor_u16(entry);
        cursor_skip(entry, 12); /* time, checksum, compressed size */
        const uint32_t size = cursor_u32(entry);
        const uint16_t name_size = cursor_u16(entry);
        uint32_t trailer_size = cursor_u16(entry);
        trailer_size += cursor_u16(entry);
        cursor_skip(entry, 8); /* disk, attributes */
        Cursor local = cursor_on(text_from(zip->archive, cursor_u32(entry)), false);
        *name = cursor_bytes(entry, name_size);
        cursor_skip(entry, trailer_size);

        cursor_skip(&local, LOCAL_NAME_SIZE_OFFSET);
        const uint32_t local_name_size = cursor_u16(&local);
        cursor_skip(&local, local_name_size + cursor_u16(&local));
        *content = cursor_bytes(&local, size);
        if (method == METHOD_STORED && !entry->failed && !local.failed)
            return true;
    }
    return false;
}
