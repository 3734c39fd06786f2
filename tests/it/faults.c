/* Preloaded into ovq: makes the FAULT_STEP-th change to the file system go wrong, as FAULT says:
 * kill, interrupt or full. With "noflock" nothing fails but flock, as on Lustre without it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic int steps;

/* Whether this call must fail. A disk that is full stays full. */
static int fails(void) {
    const char *fault = getenv("FAULT");
    if (strcmp(fault, "noflock") == 0 || ++steps < atoi(getenv("FAULT_STEP"))) return 0;
    if (strcmp(fault, "full") != 0) {
        kill(getpid(), strcmp(fault, "kill") == 0 ? SIGKILL : SIGINT);
        for (;;) pause();
    }
    errno = ENOSPC;
    return 1;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int rename(const char *from, const char *to) { return fails() ? -1 : REAL(rename)(from, to); }
int mkdir(const char *path, mode_t mode) { return fails() ? -1 : REAL(mkdir)(path, mode); }
int fsync(int file) { return fails() ? -1 : REAL(fsync)(file); }

int flock(int file, int operation) {
    if (strcmp(getenv("FAULT"), "noflock") != 0) return REAL(flock)(file, operation);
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
