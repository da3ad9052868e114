/* Brings a sampler and its process together in the right order. */
#include "record/target.h"

bool target_open(Target *target, const RecordSettings *settings, const char *const *command,
                 bool detached, Error *error)
{
    *target = (Target){ .is_command = !settings->pid, .take_snapshot = snapshot_for(settings) };
    if (target->is_command)
        return child_fork(&target->child, command, detached, error) &&
               sampler_open(&target->sampler, settings, target->child.pid, error);
    const int64_t process = host_status(settings->pid, "Tgid");
    return sampler_open(&target->sampler, settings, process > 0 ? (pid_t)process : settings->pid,
                        error);
}

bool target_start(Target *target, Error *error)
{
    if (target->is_command)
        return child_release(&target->child, error);
    Sampler *sampler = &target->sampler;
    event_set_enable(&sampler->set, true);
    for (size_t i = 0; i < sampler->set.processes.count; i++)
        target->take_snapshot(&sampler->snapshot, sampler->set.processes.at[i]);
    return true;
}

void target_close(Target *target)
{
    sampler_close(&target->sampler);
    child_end(&target->child);
}
