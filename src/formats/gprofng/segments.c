#include "formats/gprofng/segments.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "formats/gprofng/archives.h"
#include "formats/gprofng/xml.h"

enum { MODE_READ_EXECUTE = 5, MOST_OVERLAPS = 256 };

typedef struct {
    Segments *segments;
    Map latest; /* by start */
} MapReader;

static void read_element(void *context, const XmlElement *element)
{
    MapReader *reader = context;
    const Experiment *experiment = reader->segments->experiment;
    Builder *builder = experiment->builder;
    const Text kind = xml_attribute(element, "kind"), object = xml_attribute(element, "object");
    const uint64_t start = xml_number(element, "vaddr");
    Segment segment = { .start = start,
                        .end = start + xml_number(element, "size"),
                        .offset = xml_number(element, "foffset"),
                        .mapped = experiment->start + xml_time(element),
                        .unmapped = INT64_MAX };
    if (text_is(kind, "unmap")) {
        const uint32_t ended = map_remove(&reader->latest, start, 0);
        if (ended != NO_ID)
            reader->segments->list.at[ended].unmapped = segment.mapped;
        return;
    }
    if (text_is(object, "dynfunc")) {
        const Object generated = { .path = builder_string(builder, TEXT("DYNAMIC_FUNCTIONS")) };
        segment.object = builder_object(builder, generated);
        segment.function = builder_string(builder, xml_attribute(element, "funcname"));
    } else if (text_is(object, "segment") && xml_number(element, "modes") == MODE_READ_EXECUTE) {
        segment.object = archives_object(experiment->archives, xml_attribute(element, "name"));
    } else {
        return;
    }
    map_put(&reader->latest, start, 0, (uint32_t)reader->segments->list.count);
    column_push(&reader->segments->list, segment);
}

/* Segments that share addresses begin and end eras; the others cannot be mistaken. */
static void find_changes(Segments *segments)
{
    Segment *list = segments->list.at;
    for (size_t i = 0; i < segments->list.count; i++) {
        const uint64_t reach_before = i ? list[i - 1].reach : 0;
        list[i].reach = MAX(reach_before, list[i].end);
        if (list[i].start < reach_before ||
            (i + 1 < segments->list.count && list[i + 1].start < list[i].end)) {
            column_push(&segments->changes, list[i].mapped);
            column_push(&segments->changes, list[i].unmapped);
        }
    }
    SORT_BY(&segments->changes, i, segments->changes.at[i], 1);
}

static int compare_segments(const void *left, const void *right)
{
    const Segment *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->mapped > b->mapped) - (a->mapped < b->mapped);
}

Segments segments_read(const Experiment *experiment)
{
    Segments segments = { .experiment = experiment };
    MapReader reader = { .segments = &segments };
    uint64_t bad_lines = 0;
    Error error;
    char *path = experiment_path(experiment, "map.xml");
    const bool read = xml_read(path, read_element, &reader, &bad_lines, &error);
    free(path);
    map_free(&reader.latest);
    experiment_warn(experiment, "map.xml", !read, "is missing, so addresses have no names");
    experiment_warn(experiment, "map.xml", bad_lines, "has lines that cannot be read");
    if (segments.list.count)
        qsort(segments.list.at, segments.list.count, sizeof(Segment), compare_segments);
    find_changes(&segments);
    return segments;
}

void segments_free(Segments *segments)
{
    column_free(&segments->list);
    column_free(&segments->changes);
}

uint32_t segments_era(const Segments *segments, int64_t ts)
{
    return (uint32_t)sort_lower_bound(segments->changes.at, 0, segments->changes.count, ts + 1);
}

/* The newest that is mapped at the time. Maps are logged late, so failing that, the next one to be
 * mapped; and failing that, any. */
static bool suits_better(const Segment *a, const Segment *b, int64_t ts)
{
    const int rank_a = a->mapped > ts ? 1 : a->unmapped > ts ? 2 : 0;
    const int rank_b = b->mapped > ts ? 1 : b->unmapped > ts ? 2 : 0;
    if (rank_a != rank_b)
        return rank_a > rank_b;
    return rank_a == 1 ? a->mapped < b->mapped : a->mapped > b->mapped;
}

Location segments_locate(const Segments *segments, uint64_t address, int64_t ts)
{
    const Segment *list = segments->list.at, *best = NULL;
    size_t low = 0;
    BISECT(low, segments->list.count, list[low].start <= address);
    for (size_t tried = 0; low && list[low - 1].reach > address && tried < MOST_OVERLAPS; tried++) {
        const Segment *segment = &list[--low];
        if (address < segment->end && (!best || suits_better(segment, best, ts)))
            best = segment;
    }

    Location location = { .address = address, .flags = LOCATION_ADDRESS };
    if (best) {
        location.object = best->object;
        location.address += best->offset - best->start;
        location.name = best->function ? best->function
                                       : archives_function(segments->experiment->archives,
                                                           best->object, location.address);
    }
    return location;
}
