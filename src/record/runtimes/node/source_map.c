#include "record/runtimes/node/source_map.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/url.h"

#define COMMENT "# sourceMappingURL="

enum { LARGEST_MAP = 1 << 29 };

static int base64_digit(char byte)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = byte ? strchr(digits, byte) : NULL;
    return found ? (int)(found - digits) : -1;
}

static void add_base64(Buffer *bytes, Text text)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < text.size && base64_digit(text.at[i]) >= 0; i++) {
        bits = (bits & 0xFF) << 6 | (uint32_t)base64_digit(text.at[i]);
        if (i % 4)
            buffer_add_char(bytes, (char)(bits >> (6 - i % 4 * 2)));
    }
}

/* ---- Mappings ---- */

/* Adds each number of a segment to its field, and returns how many there were. */
static size_t read_fields(Text segment, uint32_t *fields, size_t most)
{
    enum { MORE = 32 };
    size_t count = 0;
    uint32_t value = 0, shift = 0;
    for (size_t i = 0; i < segment.size && count < most; i++) {
        const int digit = base64_digit(segment.at[i]);
        if (digit < 0 || shift > 30)
            break;
        value |= (uint32_t)(digit % MORE) << shift;
        shift += 5;
        if (digit < MORE) {
            fields[count++] += value & 1 ? 0 - (value >> 1) : value >> 1;
            value = shift = 0;
        }
    }
    return count;
}

static void read_mappings(SourceMap *map, Text mappings)
{
    enum { COLUMN, SOURCE, LINE, SOURCE_COLUMN, NAME, FIELDS };
    uint32_t fields[FIELDS] = { 0 };
    for (uint32_t line = 1; mappings.size; line++) {
        fields[COLUMN] = 0;
        for (Text rest = text_split(&mappings, ';'); rest.size;) {
            const size_t count = read_fields(text_split(&rest, ','), fields, FIELDS);
            column_push(&map->segments, (MapSegment){ { line, fields[COLUMN] + 1 },
                                                      count > LINE ? fields[SOURCE] : NO_ID,
                                                      fields[LINE] + 1,
                                                      count > NAME ? fields[NAME] : NO_ID });
        }
    }
}

/* ---- Paths ---- */

/* `name` from `folder`, without "." and ".."; to be freed. */
static char *join(Text folder, Text name)
{
    char *whole = text_starts(name, "/")
                      ? alloc_printf("%.*s", TEXT_ARG(name))
                      : alloc_printf("%.*s/%.*s", TEXT_ARG(folder), TEXT_ARG(name));
    Buffer path = { 0 };
    for (Text rest = text_of(whole); rest.size;) {
        const Text part = text_split(&rest, '/');
        if (text_is(part, "..") && path.count)
            buffer_cut(&path, text_find_last(buffer_text(&path), '/'));
        else if (part.size && !text_is_among(part, ". .."))
            buffer_printf(&path, "/%.*s", TEXT_ARG(part));
    }
    free(whole);
    whole = alloc_string(buffer_string(&path));
    buffer_free(&path);
    return whole;
}

/* A bundler's own URL, as webpack://app/./src/a.ts, starts from the project, which is some folder
 * above the bundle. */
static char *find_in_project(const char *root, Text folder, Text url)
{
    Text name = text_from(url, text_find(url, "://") + 3);
    text_split(&name, '/');
    for (Text above = folder; above.size > 1; above = text_directory(above)) {
        char *path = join(above, name), *seen = alloc_printf("%s%s", root, path);
        const bool exists = access(seen, F_OK) == 0;
        free(seen);
        if (exists)
            return path;
        free(path);
    }
    return alloc_printf("%.*s", TEXT_ARG(url));
}

static void place_sources(SourceMap *map, const char *root, Text folder, Text source_root)
{
    for (size_t i = 0; i < map->sources.count; i++) {
        char *url = alloc_printf("%.*s%s%s", TEXT_ARG(source_root), source_root.size ? "/" : "",
                                 map->sources.at[i]);
        char *path = url_to_path(text_of(url));
        free(map->sources.at[i]);
        map->sources.at[i] = strstr(path, "://") ? find_in_project(root, folder, text_of(path))
                                                 : join(folder, text_of(path));
        free(path);
        free(url);
    }
}

/* ---- The file ---- */

static void read_strings(Json *json, PathList *list, Buffer *scratch)
{
    for (bool inside = json_array(json); inside && json_element(json);) {
        const Text text = json_string(json, scratch);
        column_push(list, alloc_printf("%.*s", TEXT_ARG(text)));
    }
}

static SourceMap read_map(Text bytes, const char *root, Text folder)
{
    SourceMap map = { 0 };
    Json json = json_on(text_from(bytes, text_find_char(bytes, '{')));
    Buffer scratch = { 0 }, source_root = { 0 };
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key);) {
        if (text_is(key, "mappings"))
            read_mappings(&map, json_string(&json, &scratch));
        else if (text_is(key, "sources"))
            read_strings(&json, &map.sources, &scratch);
        else if (text_is(key, "names"))
            read_strings(&json, &map.names, &scratch);
        else if (text_is(key, "sourceRoot"))
            buffer_add(&source_root, json_string(&json, &scratch));
        else
            json_skip(&json);
    }
    place_sources(&map, root, folder, buffer_text(&source_root));
    buffer_free(&scratch);
    buffer_free(&source_root);
    return map;
}

/* Empty if there is none. Code that writes such comments has the words in its strings. */
static Text url_in(Text script)
{
    for (script = text_trim(script); script.size;) {
        const size_t start = text_find_last(script, '\n') + 1;
        const Text line = text_trim(text_from(script, start));
        Text url = text_from(line, text_find(line, "//" COMMENT));
        if (text_split(&url, '=').size)
            return text_word(&url);
        if (!text_starts(line, "//"))
            break;
        script = text_trim(text_head(script, start));
    }
    return TEXT("");
}

SourceMap source_map_open(const char *root, const char *path, Text script)
{
    const Text url = url_in(script), folder = text_directory(text_of(path));
    Buffer bytes = { 0 };
    SourceMap map;
    if (text_starts(url, "data:")) {
        add_base64(&bytes, text_from(url, text_find_char(url, ',') + 1));
        map = read_map(buffer_text(&bytes), root, folder);
    } else {
        char *address = url.size ? join(folder, url) : alloc_printf("%s.map", path);
        char *as_url = alloc_printf("file://%s", address), *file = url_to_path(text_of(as_url));
        char *seen = alloc_printf("%s%s", root, file);
        Error ignored;
        file_read(seen, LARGEST_MAP, &bytes, &ignored);
        map = read_map(buffer_text(&bytes), root, text_directory(text_of(file)));
        free(seen);
        free(file);
        free(as_url);
        free(address);
    }
    buffer_free(&bytes);
    return map;
}

void source_map_free(SourceMap *map)
{
    path_list_free(&map->sources);
    path_list_free(&map->names);
    column_free(&map->segments);
}

/* ---- Questions ---- */

/* The last of its line that begins by then, or else the first of that line; or NULL. */
static const MapSegment *segment_at(const SourceMap *map, SourcePlace place)
{
    const MapSegment *all = map->segments.at;
    size_t low = 0;
    BISECT(low, map->segments.count, place_order(all[low].generated) <= place_order(place));
    if (low && all[low - 1].generated.line == place.line)
        return &all[low - 1];
    return low < map->segments.count && all[low].generated.line == place.line ? &all[low] : NULL;
}

OriginalLine source_map_line(const SourceMap *map, SourcePlace place)
{
    const MapSegment *segment = segment_at(map, place);
    if (!segment || segment->source >= map->sources.count)
        return (OriginalLine){ 0 };
    return (OriginalLine){ map->sources.at[segment->source], segment->line };
}

const char *source_map_name(const SourceMap *map, SourcePlace end, size_t size)
{
    const SourcePlace start = { end.line, end.column - (uint32_t)size };
    const MapSegment *segment = size && size < end.column ? segment_at(map, start) : NULL;
    return segment && segment->generated.column == start.column && segment->name < map->names.count
               ? map->names.at[segment->name]
               : NULL;
}
