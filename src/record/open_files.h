/* Asks /proc what descriptors are. The answers are journals of system calls, and their reader
 * decides whether each still held for the call that led to it. */
#pragma once

#include "base/map.h"
#include "record/host.h"

typedef struct {
    pid_t pid, tid;
    int fd; /* or WORKING_DIRECTORY */
} FileQuestion;

/* A zeroed one is ready for use. */
typedef struct {
    Map asked; /* by pid and descriptor: its row in `due`, or ANSWERED */
    COLUMN(FileQuestion) due;
    int64_t renewed; /* when `asked` was last emptied */
} FileQuestions;

/* Tell of each use of a descriptor, and of each that is closed or replaced. */
void file_questions_use(FileQuestions *questions, FileQuestion question);
void file_questions_close(FileQuestions *questions, pid_t pid, int fd);

/* Answers for those that are new, and about once a second for all that are in use. */
void file_questions_answer(FileQuestions *questions, Buffer *out);
void file_questions_free(FileQuestions *questions);

/* All descriptors of a process, and its working directory. */
void open_files_list(pid_t pid, Buffer *out);
