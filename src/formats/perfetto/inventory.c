/* Reads the lists in which a device says what it has, and what its names stand for. */
#include "formats/perfetto/reader.h"

static void add_fact(Reader *reader, SystemFactKind kind, int64_t number, const char *name)
{
    const SystemFact fact = { .kind = kind,
                              .number = number,
                              .name = reader_intern(reader, text_of(name)) };
    builder_system_fact(reader->builder, fact, &reader->args);
}

void packages_read(Reader *reader, const Payload *payload)
{
    const Perfetto__Packages *list =
        reader_unpack(reader, &perfetto__packages__descriptor, payload->bytes);
    for (size_t i = 0; list && i < list->n_packages; i++) {
        const Perfetto__Packages__Package *package = list->packages[i];
        Map *known = &reader->packages;
        const size_t count = known->used;
        if (map_intern(known, reader_intern(reader, text_of(package->name)), 0, count) != count)
            continue;
        reader_put_integer(reader, "debuggable", package->debuggable != 0);
        reader_put_integer(reader, "profileable_from_shell", package->profileable_from_shell != 0);
        reader_put_integer(reader, "version_code", package->version_code);
        add_fact(reader, FACT_PACKAGE, (int64_t)package->uid, package->name);
    }
}

void interrupts_read(Reader *reader, const Payload *payload)
{
    const Perfetto__Interrupts *list =
        reader_unpack(reader, &perfetto__interrupts__descriptor, payload->bytes);
    for (size_t i = 0; list && i < list->n_interrupts; i++)
        add_fact(reader, FACT_INTERRUPT, list->interrupts[i]->irq, list->interrupts[i]->name);
}

void cpus_read(Reader *reader, const Payload *payload)
{
    enum { MTE = 1, MTE3 = 2 };
    const Perfetto__Cpus *list = reader_unpack(reader, &perfetto__cpus__descriptor, payload->bytes);
    for (size_t i = 0; list && i < list->n_cpus; i++) {
        const Perfetto__Cpus__Cpu *cpu = list->cpus[i];
        uint32_t fastest = 0;
        for (size_t k = 0; k < cpu->n_frequencies; k++)
            fastest = MAX(fastest, cpu->frequencies[k]);
        const struct {
            bool is_known;
            const char *key;
            int64_t value;
        } facts[] = {
            { cpu->has_capacity, "capacity", cpu->capacity },
            { fastest > 0, "max_frequency", fastest },
            { cpu->arm != NULL, "arm_cpu_part", cpu->arm ? cpu->arm->part : 0 },
            { cpu->features != 0, "cpu_features.raw_bitmap", (int64_t)cpu->features },
            { cpu->features & MTE, "cpu_features.mte", 1 },
            { cpu->features & MTE3, "cpu_features.mte3", 1 },
        };
        for (size_t k = 0; k < COUNT_OF(facts); k++)
            if (facts[k].is_known)
                reader_put_integer(reader, facts[k].key, facts[k].value);
        add_fact(reader, FACT_CPU, (int64_t)i, cpu->processor);
    }
}

static void read_table(Reader *reader, const Perfetto__Translations__Table *table, Map *names)
{
    for (size_t i = 0; table && i < table->n_pairs; i++)
        map_put(names, reader_intern(reader, text_of(table->pairs[i]->from)), 0,
                reader_intern(reader, text_of(table->pairs[i]->to)));
}

void translations_read(Reader *reader, const Payload *payload)
{
    const Perfetto__Translations *tables =
        reader_unpack(reader, &perfetto__translations__descriptor, payload->bytes);
    if (!tables)
        return;
    read_table(reader, tables->slice_names, &reader->slice_translations);
    read_table(reader, tables->track_names, &reader->track_translations);
}

static void translate(const Map *names, StringId *name)
{
    const StringId better = *name ? map_get(names, *name, 0) : NO_ID;
    if (better != NO_ID)
        *name = better;
}

void translations_apply(Reader *reader, SliceId first_slice, TrackId first_track)
{
    Trace *trace = reader->builder->trace;
    for (size_t i = first_slice; reader->slice_translations.used && i < trace->slices.name.count;
         i++)
        translate(&reader->slice_translations, &trace->slices.name.at[i]);
    for (size_t i = first_track; i < trace->tracks.count; i++)
        if (trace->tracks.at[i].process != NO_ID)
            translate(&reader->track_translations, &trace->tracks.at[i].name);
}
