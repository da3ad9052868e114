/* Brings a sampler and its process together in the right order. */
#include "record/target.h"

#include "record/unsampled.h"

static bool fork_command(Target *target, const char *const *command, const Words *options,
                         bool detached, Error *error)
{
    COLUMN(const char *) words = { 0 };
    column_push(&words, command[0]);
    column_append(&words, options->at, options->count);
    for (size_t i = 1; command[i - 1]; i++)
        column_push(&words, command[i]);
    const bool is_forked =
        child_fork(&target->child, words.at, &target->environment, detached, error);
    column_free(&words);
    return is_forked;
}

bool target_open(Target *target, const RecordSettings *settings, const char *const *command,
                 bool detached, Error *error)
{
    *target = (Target){
        .is_command = !settings->pid,
        .take_snapshot = snapshot_for(settings),
        .binaries = binaries_new(),
    };
    Words options = { 0 };
    const ProbeSetup setup = { settings, target->is_command ? command : NULL, &target->environment,
                               target->binaries, &options };
    const bool is_ready =
        probes_open(&target->probes, &setup, error) &&
        (!target->is_command || fork_command(target, command, &options, detached, error));
    environment_free(&options);
    if (!is_ready)
        return false;
    target->sampler = (Sampler){ .binaries = target->binaries, .probes = &target->probes };
    if (sampler_open(&target->sampler, settings,
                     target->is_command ? target->child.pid : settings->pid, error))
        return true;
    sampler_close(&target->sampler);
    return settings->needs_no_samples && unsampled_open(&target->sampler, settings);
}

bool target_start(Target *target, Error *error)
{
    Sampler *sampler = &target->sampler;
    if (target->is_command) {
        if (!child_release(&target->child, error))
            return false;
    } else {
        event_set_enable(&sampler->set, true);
        for (size_t i = 0; i < sampler->set.processes.count; i++)
            target->take_snapshot(&sampler->snapshot, sampler->set.processes.at[i]);
    }
    probes_start(&target->probes, &sampler->set, &sampler->snapshot);
    return true;
}

void target_close(Target *target)
{
    sampler_close(&target->sampler);
    child_end(&target->child);
    probes_close(&target->probes);
    environment_free(&target->environment);
    if (target->binaries)
        binaries_free(target->binaries);
    target->binaries = NULL;
}
