/* One directory of an experiment, which describes one process image. */
#pragma once

#include "base/file.h"
#include "formats/format.h"

typedef enum {
    FIELD_LWPID,
    FIELD_CPUID,
    FIELD_TSTAMP,
    FIELD_FRINFO,
    FIELD_MSTATE,
    FIELD_NTICK,
    FIELD_SRQST,
    FIELD_HTYPE,
    FIELD_HSIZE,
    FIELD_HVADDR,
    FIELD_HOVADDR,
    FIELD_IOTYPE,
    FIELD_IOFD,
    FIELD_IONBYTE,
    FIELD_IORQST,
    FIELD_IOOFD,
    FIELD_IOFNAME,
    FIELD_HWCTAG,
    FIELD_HWCINT,
    FIELD_FIRST_TICKS, /* the oldest clock packet has a count for each microstate */
    FIELD_COUNT = FIELD_FIRST_TICKS + SAMPLE_STOPPED + 1,
} PacketField;

typedef enum { DATA_CLOCK, DATA_COUNTERS, DATA_SYNC, DATA_HEAP, DATA_IO, DATA_KIND_COUNT } DataKind;

/* Where a kind of packet has its fields. A size of 0 means that it lacks one. */
typedef struct {
    DataKind data;
    uint16_t type;
    uint16_t offsets[FIELD_COUNT];
    uint8_t sizes[FIELD_COUNT];
} PacketLayout;

typedef struct {
    uint64_t tag, interval;
    StringId name;
} HardwareCounter;

typedef struct Archives Archives;

typedef struct {
    Input *input;
    Builder *builder;
    const char *directory;
    Archives *archives;
    HostId host;
    bool is_founder;

    /* From log.xml. */
    ProcessId process;
    int64_t start; /* on the clock of the packets; the XML files count from here */
    bool big_endian, has_32_bit_words, has_microstates;
    int64_t tick;
    bool recorded[DATA_KIND_COUNT];
    COLUMN(PacketLayout) layouts;
    COLUMN(HardwareCounter) counters;
} Experiment;

/* The name of each kind's file. */
extern const char *const experiment_data_files[DATA_KIND_COUNT];

/* log.c */
bool experiment_read_log(Experiment *experiment, Error *error);

/* events.c */
void experiment_read_events(Experiment *experiment);

/* The path of a file in the directory, for the caller to free. */
char *experiment_path(const Experiment *experiment, const char *file);

/* Counts a fault of a file in the directory. */
void experiment_warn(const Experiment *experiment, const char *file, uint64_t count,
                     const char *fault);
