/* Decodes the kernel's binary events, for the Player and for the table of all events. */
#pragma once

#include "formats/ftrace/kernel_rows.h"
#include "formats/ftrace/player.h"
#include "formats/tracedat/header.h"

typedef struct {
    const EventLayout *layout;
    Cursor bytes;
    int64_t ts;
    uint32_t cpu;
} RawEvent;

/* An event whose name is that of the kernel's function at an address. */
typedef struct {
    size_t event;
    uint64_t address;
} UnnamedEvent;

typedef struct {
    const DatFile *file;
    StringCache *strings;
    EventList events;
    COLUMN(UnnamedEvent) unnamed;
    KernelTally tally;
    int32_t named_tid; /* the thread that was last seen at work */
} RawDecoder;

/* Once, when all formats are known. */
void raw_events_prepare(EventLayouts *layouts);

void raw_event_decode(RawDecoder *decoder, const RawEvent *event);
void raw_event_keep(const RawEvent *event, KernelRows *rows);
