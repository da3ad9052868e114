/* One read, since the parts of several could come from different programs. */
#include "record/command_line.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/perf/notes/processes.h"
#include "record/host.h"
#include "record/note.h"

enum { LONGEST_LINE = 60 << 10 };

LineOutcome command_line_note(Buffer *out, pid_t pid, pid_t parent)
{
    struct {
        int64_t began;
        int32_t parent;
        uint32_t size;
        char words[LONGEST_LINE];
    } body;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    body.began = host_now();
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return LINE_GONE;
    const ssize_t size = read(fd, body.words, sizeof body.words);
    const NoteHead head = { pid, pid, host_now(), NOTE_PROCESS, PROCESS_COMMAND };
    close(fd);
    if (size <= 0)
        return size ? LINE_GONE : LINE_EMPTY;
    body.parent = parent;
    body.size = (uint32_t)size;
    if (size == LONGEST_LINE)
        memcpy(body.words + size - sizeof "...", "...", sizeof "...");
    emit_note(out, head, TEXT(""),
              (Text){ (const char *)&body, sizeof body - sizeof body.words + body.size });
    return LINE_NOTED;
}
