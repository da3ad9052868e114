/* The debuginfod client is loaded on first use: it brings libcurl and some thirty other libraries,
 * which would take longer to link at every start than most profiles take to read. */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

typedef struct {
    void *(*begin)(void);
    void (*end)(void *client);
    int (*find_file)(void *client, const char *build_id, int size, char **path);
    int (*find_source)(void *client, const char *build_id, int size, const char *name, char **path);
} Client;

bool debuginfod_is_enabled(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

static bool bind_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load_client(FetchKind kind, Client *client)
{
#ifdef STATIC_PROGRAM
    /* It would bring a second C library, which need not match the first. */
    void *library = NULL;
#else
    void *library = dlopen(LIBRARY, RTLD_LAZY);
#endif
    const char *finder =
        kind == FETCH_EXECUTABLE ? "debuginfod_find_executable" : "debuginfod_find_debuginfo";
    return library && bind_function(library, "debuginfod_begin", &client->begin) &&
           bind_function(library, "debuginfod_end", &client->end) &&
           bind_function(library, finder, &client->find_file) &&
           bind_function(library, "debuginfod_find_source", &client->find_source);
}

char *debuginfod_fetch(FetchKind kind, const char *build_id, const char *source, Error *error)
{
    enum { HEXADECIMAL_ID = 0 };
    Client client;
    void *session = debuginfod_is_enabled() && load_client(kind, &client) ? client.begin() : NULL;
    if (!session) {
        fail(error, "needs DEBUGINFOD_URLS, " LIBRARY " and a build that is not static");
        return NULL;
    }
    char *path = NULL;
    const int result = kind == FETCH_SOURCE
                           ? client.find_source(session, build_id, HEXADECIMAL_ID, source, &path)
                           : client.find_file(session, build_id, HEXADECIMAL_ID, &path);
    client.end(session);
    if (result < 0) {
        fail(error, "%s", strerror(-result));
        return NULL;
    }
    close(result);
    return path;
}
