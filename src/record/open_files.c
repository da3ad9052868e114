#include "record/open_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "formats/common/fd_table.h"
#include "formats/common/system_calls.h"
#include "formats/perf/notes/system_calls.h"
#include "record/journal.h"

enum { ANSWERED = INT32_MAX, RENEWAL = 1000000000, LONGEST_LINK = 64 };

static Answer closes_on_exec(FileQuestion question)
{
    Buffer info = { 0 };
    const char *flags =
        strstr(host_read(&info, "/proc/%d/fdinfo/%d", question.tid, question.fd).at, "\nflags:");
    const Answer answer = !flags ? ANSWER_UNKNOWN
                          : strtoul(flags + strlen("\nflags:"), NULL, 8) & O_CLOEXEC ? ANSWER_YES
                                                                                     : ANSWER_NO;
    buffer_free(&info);
    return answer;
}

static void look(Journal *journal, FileQuestion question, bool with_flags, Buffer *out)
{
    char link[LONGEST_LINK], name[PATH_MAX];
    if (question.fd == WORKING_DIRECTORY)
        snprintf(link, sizeof link, "/proc/%d/cwd", question.tid);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", question.tid, question.fd);
    const int64_t start = host_now();
    const ssize_t size = readlink(link, name, sizeof name);
    if (size <= 0 || size == sizeof name)
        return;
    const Answer on_exec = with_flags ? closes_on_exec(question) : ANSWER_UNKNOWN;
    const int64_t now = host_now(), numbers[] = { now - start, question.fd, on_exec };
    const JournalEntry entry = { CALL_SEEN,
                                 now,
                                 question.pid,
                                 question.tid,
                                 numbers,
                                 COUNT_OF(numbers),
                                 { name, (size_t)size } };
    journal_add(journal, &entry, out);
}

void open_files_list(pid_t pid, Buffer *out)
{
    const int64_t start = host_now();
    char path[LONGEST_LINK];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *directory = opendir(path);
    if (!directory)
        return;
    Journal journal = { .kind = NOTE_SYSTEM_CALLS };
    look(&journal, (FileQuestion){ pid, pid, WORKING_DIRECTORY }, false, out);
    const bool is_readable = journal.entries.count > 0;
    int64_t fd;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_int(text_of(entry->d_name), &fd))
            look(&journal, (FileQuestion){ pid, pid, (int)fd }, true, out);
    closedir(directory);
    const int64_t now = host_now(), length = now - start;
    if (is_readable)
        journal_add(&journal, &(JournalEntry){ CALL_LISTED, now, pid, pid, &length, 1, { 0 } },
                    out);
    journal_flush(&journal, out);
    journal_free(&journal);
}

void file_questions_use(FileQuestions *questions, FileQuestion question)
{
    const size_t next = questions->due.count;
    if (map_intern(&questions->asked, (uint32_t)question.pid, (uint32_t)question.fd, next) == next)
        column_push(&questions->due, question);
}

void file_questions_close(FileQuestions *questions, pid_t pid, int fd)
{
    const uint32_t row = map_remove(&questions->asked, (uint32_t)pid, (uint32_t)fd);
    if (row < questions->due.count)
        questions->due.at[row].pid = 0;
}

void file_questions_answer(FileQuestions *questions, Buffer *out)
{
    Journal journal = { .kind = NOTE_SYSTEM_CALLS };
    for (size_t i = 0; i < questions->due.count; i++) {
        const FileQuestion question = questions->due.at[i];
        if (question.pid) {
            look(&journal, question, false, out);
            map_put(&questions->asked, (uint32_t)question.pid, (uint32_t)question.fd, ANSWERED);
        }
    }
    questions->due.count = 0;
    journal_flush(&journal, out);
    journal_free(&journal);
    if (host_now() - questions->renewed > RENEWAL) {
        map_free(&questions->asked);
        questions->renewed = host_now();
    }
}

void file_questions_free(FileQuestions *questions)
{
    map_free(&questions->asked);
    column_free(&questions->due);
}
