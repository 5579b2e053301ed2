/* A system call on a protected page fails and raises no signal, so the C library's reads and
   writes tell Fenceline first. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "standin.h"

#define NEXT(name)                \
  static __typeof__(name) *next;  \
  if (next == NULL) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

/* The buffer is the parameter `p`; `fills` says whether the function writes to it. */
#define INTERCEPT(type, name, fills, bytes, parameters, arguments) \
  EXPORTED type name parameters {                                  \
    NEXT(name);                                                    \
    uint64_t lifted = begin_access(p, bytes, fills);               \
    type result = next arguments;                                  \
    end_access(lifted);                                            \
    return result;                                                 \
  }

#define INTERCEPT_VECTOR(name, fills)                                             \
  EXPORTED ssize_t name(int fd, const struct iovec *parts, int count) {           \
    NEXT(name);                                                                   \
    uint64_t lifted = 0;                                                          \
    for (int i = 0; i < count; i++) {                                             \
      uint64_t answer = begin_access(parts[i].iov_base, parts[i].iov_len, fills); \
      lifted = answer > lifted ? answer : lifted;                                 \
    }                                                                             \
    ssize_t result = next(fd, parts, count);                                      \
    end_access(lifted);                                                           \
    return result;                                                                \
  }

INTERCEPT(ssize_t, read, 1, n, (int fd, void *p, size_t n), (fd, p, n))
INTERCEPT(ssize_t, write, 0, n, (int fd, const void *p, size_t n), (fd, p, n))
INTERCEPT(ssize_t, pread, 1, n, (int fd, void *p, size_t n, off_t at), (fd, p, n, at))
INTERCEPT(ssize_t, pwrite, 0, n, (int fd, const void *p, size_t n, off_t at), (fd, p, n, at))
INTERCEPT(ssize_t, pread64, 1, n, (int fd, void *p, size_t n, off64_t at), (fd, p, n, at))
INTERCEPT(ssize_t, pwrite64, 0, n, (int fd, const void *p, size_t n, off64_t at), (fd, p, n, at))
INTERCEPT(ssize_t, recv, 1, n, (int fd, void *p, size_t n, int how), (fd, p, n, how))
INTERCEPT(ssize_t, send, 0, n, (int fd, const void *p, size_t n, int how), (fd, p, n, how))
INTERCEPT(size_t, fread, 1, (each * n), (void *p, size_t each, size_t n, FILE *f), (p, each, n, f))
INTERCEPT(size_t, fwrite, 0, (each * n), (const void *p, size_t each, size_t n, FILE *f),
          (p, each, n, f))
INTERCEPT_VECTOR(readv, 1)
INTERCEPT_VECTOR(writev, 0)

/* What _FORTIFY_SOURCE makes of them. */
INTERCEPT(ssize_t, __read_chk, 1, n, (int fd, void *p, size_t n, size_t room), (fd, p, n, room))
INTERCEPT(size_t, __fread_chk, 1, (each * n),
          (void *p, size_t room, size_t each, size_t n, FILE *f), (p, room, each, n, f))
