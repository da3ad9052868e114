/* What is known of other people's code: where systems and package managers put it, and how the
 * standard libraries of languages name it. */
#pragma once

#include "base/text.h"

/* A load object that lies where a system or a package manager installs them. */
bool object_is_installed(Text path);

/* One that is started, as opposed to a shared library. */
bool object_is_program(Text path);

/* An interpreter, a virtual machine or a system's basic library, wherever it lies. */
bool object_is_runtime(Text path);

/* A source file, the address of a script, or a function's name that holds one of them. */
bool source_is_library(Text path);

/* Of those, the ones that pip or npm installed. */
bool source_is_of_script_package(Text path);

/* The few lines that an installer writes to start a program of Python's. */
bool function_is_launcher(Text name, Text path);

/* For a function of which no more is known than its name. */
bool name_is_library(Text name);
bool name_is_kernel(Text name);

/* A function in which a thread does nothing but wait; and a slice whose name says as much. */
bool name_is_waiting(Text name);
bool slice_name_is_waiting(Text name);

/* A system call or an event loop: a thread whose stack ends in it is most likely waiting. */
bool name_is_resting(Text name);

/* A wrapper such as xmalloc, which allocates for whoever calls it. */
bool name_is_allocator(Text name);

/* A span that a profiler drew around its own work, or around all that it saw. */
bool slice_name_is_profilers(Text name);
