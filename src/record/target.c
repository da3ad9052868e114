/* Brings a sampler and its process together in the right order. */
#include "record/target.h"

#include "record/unsampled.h"

bool target_open(Target *target, const RecordSettings *settings, const char *const *command,
                 bool detached, Error *error)
{
    *target = (Target){
        .is_command = !settings->pid,
        .take_snapshot = snapshot_for(settings),
        .binaries = binaries_new(),
    };
    const ProbeSetup setup = { settings, target->is_command ? command : NULL, &target->environment,
                               target->binaries };
    if (!probes_open(&target->probes, &setup, error) ||
        (target->is_command &&
         !child_fork(&target->child, command, &target->environment, detached, error)))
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
