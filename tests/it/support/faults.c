/* Preloaded into ovq: makes the FAULT_STEP-th change to the file system go wrong, as FAULT says:
 * kill, interrupt, full or stop. With "nosync" only fsync fails, as on SMB. With "stale" the lock
 * is stale once, as on NFS. If NOFLOCK is set flock fails too, as on Lustre without it. If
 * CACHED is set so does it, and a path's `folder/..` is resolved without a look at the folder, as
 * an NFS client does from its cache. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic int steps;

static int is(const char *fault) { return getenv("FAULT") && strcmp(getenv("FAULT"), fault) == 0; }

/* Whether this call must fail. A disk that is full stays full. */
static int fails(void) {
    const char *fault = getenv("FAULT");
    if (!getenv("FAULT_STEP")) return 0;
    int step = ++steps, chosen = atoi(getenv("FAULT_STEP"));
    if (is("stop") && step == chosen) raise(SIGSTOP);
    if (is("stop") || step < chosen) return 0;
    if (strcmp(fault, "full") != 0) {
        kill(getpid(), strcmp(fault, "kill") == 0 ? SIGKILL : SIGINT);
        for (;;) pause();
    }
    errno = ENOSPC;
    return 1;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *as_cached(const char *path, char resolved[static PATH_MAX]) {
    if (!getenv("CACHED")) return path;
    strncpy(resolved, path, PATH_MAX - 1)[PATH_MAX - 1] = 0;
    for (char *up; (up = strstr(resolved, "/../"));) {
        char *folder = up;
        while (folder > resolved && folder[-1] != '/') folder--;
        memmove(folder, up + 4, strlen(up + 4) + 1);
    }
    return resolved;
}

#define CACHED(path) as_cached(path, (char[PATH_MAX]){0})

int rename(const char *from, const char *to) { return fails() ? -1 : REAL(rename)(CACHED(from), CACHED(to)); }
int mkdir(const char *path, mode_t mode) { return fails() ? -1 : REAL(mkdir)(path, mode); }
int unlink(const char *path) { return is("stop") && fails() ? -1 : REAL(unlink)(CACHED(path)); }
int rmdir(const char *path) { return is("stop") && fails() ? -1 : REAL(rmdir)(path); }

int fsync(int file) {
    if (!is("nosync")) return fails() ? -1 : REAL(fsync)(file);
    errno = ENOTSUP;
    return -1;
}

ssize_t read(int file, void *bytes, size_t count) {
    ssize_t length = REAL(read)(file, bytes, count);
    if (!is("stale") || length < 8 || memcmp(bytes, "{\"host\":", 8) != 0 || steps++) return length;
    errno = ESTALE;
    return -1;
}

int flock(int file, int operation) {
    if (!getenv("NOFLOCK") && !getenv("CACHED")) return REAL(flock)(file, operation);
    errno = ENOSYS;
    return -1;
}

/* Half of the bytes reach a file first. */
ssize_t write(int file, const void *bytes, size_t count) {
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) return REAL(write)(file, bytes, count);
    ssize_t half = REAL(write)(file, bytes, count / 2);
    return half < 0 || fails() ? -1 : half + REAL(write)(file, (const char *)bytes + half, count - half);
}

__attribute__((constructor)) static void heed_interrupts(void) { signal(SIGINT, SIG_DFL); }
