#include "formats/gprofng/xml.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/utf8.h"
#include "model/ids.h"

Text xml_attribute(const XmlElement *element, const char *name)
{
    for (const char *const *attribute = element->attributes; *attribute; attribute += 2)
        if (strcmp(attribute[0], name) == 0)
            return text_of(attribute[1]);
    return TEXT("");
}

uint64_t xml_number(const XmlElement *element, const char *name)
{
    Text text = xml_attribute(element, name);
    text = text_from(text, text_starts(text, "+"));
    uint64_t hexadecimal;
    int64_t decimal;
    if (text_starts(text, "0x"))
        return text_to_hex(text, &hexadecimal) ? hexadecimal : 0;
    return text_to_int(text, &decimal) ? (uint64_t)decimal : 0;
}

int64_t xml_time(const XmlElement *element)
{
    int64_t ts;
    return text_to_fixed(xml_attribute(element, "tstamp"), 9, &ts) ? time_clamp(ts) : 0;
}

#ifdef HAVE_EXPAT
#include <expat.h>

enum { XML_LIMIT = 256 << 20 };

typedef struct {
    XmlHandler *handle;
    void *context;
    Text line;
    bool handled;
} LineParser;

/* Every byte is valid Latin-1, so the line is parsed as that, and the conversion is undone. */
static char *original_bytes(const char *converted)
{
    char *bytes = alloc_string(converted), *end = bytes;
    for (Text rest = text_of(converted); rest.size;)
        *end++ = (char)utf8_next(&rest);
    *end = '\0';
    return bytes;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    LineParser *parser = context;
    PathList copies = { 0 };
    for (; *attributes; attributes++)
        column_push(&copies, original_bytes(*attributes));
    column_push(&copies, NULL);

    Text text = parser->line;
    text_split(&text, '>');
    const XmlElement element = { name, (const char *const *)copies.at,
                                 text_trim(text_head(text, text_find_last(text, '<'))) };
    parser->handle(parser->context, &element);
    parser->handled = true;
    path_list_free(&copies);
}

static void drop_nuls(Buffer *file)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->count; i++)
        if (file->at[i])
            file->at[kept++] = file->at[i];
    buffer_cut(file, kept);
}

bool xml_read(const char *path, XmlHandler *handle, void *context, uint64_t *bad_lines,
              Error *error)
{
    Buffer file = { 0 };
    const bool read = file_read(path, XML_LIMIT, &file, error);
    drop_nuls(&file);
    XML_Parser expat = XML_ParserCreate(NULL);
    if (!expat)
        exhausted("out of memory");
    for (Text rest = buffer_text(&file); read && rest.size;) {
        LineParser parser = { handle, context, text_trim(text_split(&rest, '\n')), false };
        if (!parser.line.size || text_starts(parser.line, "</") || text_starts(parser.line, "<?"))
            continue;
        if (!text_starts(parser.line, "<!")) {
            XML_ParserReset(expat, "ISO-8859-1");
            XML_SetUserData(expat, &parser);
            XML_SetStartElementHandler(expat, start_element);
            XML_Parse(expat, parser.line.at, (int)parser.line.size, XML_TRUE);
            if (XML_GetErrorCode(expat) == XML_ERROR_NO_MEMORY)
                exhausted("out of memory");
        }
        *bad_lines += !parser.handled;
    }
    XML_ParserFree(expat);
    buffer_free(&file);
    return read;
}

#else

bool xml_read(const char *path, XmlHandler *handle, void *context, uint64_t *bad_lines,
              Error *error)
{
    (void)path, (void)handle, (void)context, (void)bad_lines;
    return fail(error, "reading an experiment needs expat, which this build lacks");
}

#endif
