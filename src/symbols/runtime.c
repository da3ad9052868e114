/* Tells a runtime by its process's name or, where a program embeds or renames it, by its file. */
#include "symbols/runtime.h"

#include "base/alloc.h"

static const struct {
    const char *program, *library;
    RuntimeFlags flags;
} RUNTIMES[] = {
    { "node", "libnode.so", { " (node --perf-basic-prof)", " (node --perf-prof)" } },
    { "java",
      "libjvm.so",
      { " (java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)", "" } },
};

static bool has_process(const Trace *trace, uint64_t pid, const char *name)
{
    for (ProcessId id = 0; id < trace->processes.count; id++) {
        const Process *process = &trace->processes.at[id];
        if ((uint64_t)process->pid == pid && text_is(trace_text(trace, process->name), name))
            return true;
    }
    return false;
}

static bool has_file(const Trace *trace, const char *program, const char *library)
{
    for (ObjectId id = 0; id < trace->objects.count; id++) {
        const Text name = trace_text(trace, trace->objects.at[id].name);
        if (text_is(name, program) || text_starts(name, library))
            return true;
    }
    return false;
}

RuntimeFlags runtime_flags(const Trace *trace, const Object *generated)
{
    size_t found = 0, last = 0;
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++) {
        if (has_process(trace, generated->base, RUNTIMES[i].program))
            return RUNTIMES[i].flags;
        if (has_file(trace, RUNTIMES[i].program, RUNTIMES[i].library)) {
            found++;
            last = i;
        }
    }
    return found == 1 ? RUNTIMES[last].flags : (RuntimeFlags){ "", "" };
}
