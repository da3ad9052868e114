#include "base/url.h"

#include "base/alloc.h"

char *url_to_path(Text url)
{
    const bool is_file = text_starts(url, "file:///");
    Text rest = text_from(url, is_file ? strlen("file://") : 0);
    char *path = ALLOC(char, rest.size + 1);
    for (char *end = path; rest.size; end++) {
        uint64_t byte;
        const bool escaped = is_file && rest.at[0] == '%' && rest.size >= 3 &&
                             text_to_hex(text_head(text_from(rest, 1), 2), &byte) && byte;
        *end = (char)(escaped ? byte : (unsigned char)rest.at[0]);
        rest = text_from(rest, escaped ? 3 : 1);
    }
    return path;
}
