/* Preloaded into ovq: appends each path that is opened or listed to the file OPENS_LOG, after
 * "found" or "missing". With OPENS_SLOW each of them takes 1 to 3 ms, as on a network file system.
 * A path that holds the text OPENS_FORBIDDEN cannot be opened, even by root. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int log_file = -1;

__attribute__((constructor)) static void open_log(void) {
    if (getenv("OPENS_LOG")) log_file = creat(getenv("OPENS_LOG"), 0600);
    fcntl(log_file, F_SETFL, O_APPEND);
}

/* Waits, and says whether the path may be opened. */
static int admit(const char *path) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (getenv("OPENS_SLOW")) usleep(1000 + now.tv_nsec % 2000);
    const char *forbidden = getenv("OPENS_FORBIDDEN");
    if (!forbidden || !strstr(path, forbidden)) return 1;
    errno = EACCES;
    return 0;
}

static void record(const char *path, int is_found) {
    int cause = errno;
    char line[PATH_MAX + 16];
    int length = snprintf(line, sizeof line, "%s %.*s\n", is_found ? "found" : "missing", PATH_MAX, path);
    if (log_file >= 0 && write(log_file, line, length) != length) abort();
    errno = cause;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    int file = admit(path) ? REAL(open64)(path, flags, mode) : -1;
    record(path, file >= 0);
    return file;
}

DIR *opendir(const char *path) {
    DIR *folder = admit(path) ? REAL(opendir)(path) : NULL;
    record(path, folder != NULL);
    return folder;
}
