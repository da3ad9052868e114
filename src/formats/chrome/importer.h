/* Gives decoded events their meaning, in the order of the file, and hands them to the builder. */
#pragma once

#include "formats/chrome/dftracer.h"
#include "formats/chrome/owners.h"
#include "formats/chrome/pairing.h"
#include "formats/chrome/samples.h"
#include "formats/format.h"

/* A name for a process or a thread; which, only the events will tell. */
typedef struct {
    int64_t id;
    StringId name;
} TaskName;

typedef struct {
    Builder *builder;
    Sieve *sieve; /* may be NULL */
    Owners owners;
    Pairing pairing;
    size_t slices_before_begin; /* the latest one */
    EmbeddedSamples samples;
    Dftracer dftracer;
    Map async_names; /* id -> the name of the older kind of operation that last began */
    COLUMN(TaskName) task_names;
    ByteColumn seen_names; /* by StringId */
    uint64_t events;       /* taken so far, metadata aside */
    uint64_t out_of_range, unsupported, endless;
    Buffer scratch;
} Importer;

Importer importer_start(const Input *input, bool dftracer);

/* The batch's events and rows are converted in place. */
void importer_take(Importer *importer, const Batch *batch);

/* Completes what waited for the end of the file, and frees the importer's memory. */
void importer_finish(Importer *importer, unsigned jobs);

/* ---- metadata.c ---- */

void importer_take_metadata(Importer *importer, const ChromeEvent *event);

/* Gives out `task_names` once all events are known, and frees them. */
void importer_name_tasks(Importer *importer);

/* The name of the host on which the event happened, or 0 if it does not say. */
StringId importer_host_slowly(const Importer *importer, const ChromeEvent *event);

/* Tells the builder where a function is defined, if the name of its slices says so. */
void importer_find_source(Importer *importer, StringId name);
