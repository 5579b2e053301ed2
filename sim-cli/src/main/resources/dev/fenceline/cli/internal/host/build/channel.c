/* Sends a message, and carries out Fenceline's commands until it answers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "standin.h"

/* As in Channel.java. */
enum operation { RETURN, READ, WRITE, MAP, PROTECT, FIND };

struct command {
  uint64_t operation, address, bytes, rights;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t lowest_protected = UINTPTR_MAX, highest_protected;

/* The C library's own read and write are intercepted, so this makes the system call. */
static void transfer(long call, int pipe, uintptr_t address, size_t bytes) {
  while (bytes > 0) {
    long done = syscall(call, pipe, address, bytes);
    if (done > 0) {
      address += (size_t)done;
      bytes -= (size_t)done;
    } else if (done == 0 || errno != EINTR) {
      /* Fenceline is gone, or the program gave a bad pointer, of which CUDA's runtime dies too. */
      _exit(128 + SIGSEGV);
    }
  }
}

static void send_bytes(uintptr_t address, size_t bytes) {
  transfer(SYS_write, TO_FENCELINE, address, bytes);
}

static void receive_bytes(uintptr_t address, size_t bytes) {
  transfer(SYS_read, FROM_FENCELINE, address, bytes);
}

static void reply(const void *pointer) { send_bytes((uintptr_t)&pointer, sizeof pointer); }

static void map(const struct command *command) {
  int place = command->address == 0 ? 0 : MAP_FIXED_NOREPLACE;
  reply(mmap((void *)command->address, command->bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | place, -1, 0));
}

static void protect(const struct command *command) {
  uintptr_t end = command->address + command->bytes;
  lowest_protected = command->address < lowest_protected ? command->address : lowest_protected;
  highest_protected = end > highest_protected ? end : highest_protected;
  /* The program may have unmapped registered memory. Any other failure would hide accesses. */
  if (mprotect((void *)command->address, command->bytes, (int)command->rights) != 0 &&
      msync((void *)command->address, command->bytes, MS_ASYNC) == 0) {
    _exit(128 + SIGKILL);
  }
}

static void find(const struct command *command) {
  char name[NAME_BYTES] = {0};
  receive_bytes((uintptr_t)name, command->bytes);
  reply(dlsym(RTLD_DEFAULT, name));
}

void begin_message(struct message *message, const char *name) {
  memset(message, 0, sizeof *message);
  memcpy(message->name, name, strnlen(name, NAME_BYTES - 1));
  message->process = (uint64_t)getpid();
  message->thread = (uint64_t)syscall(SYS_gettid);
}

void add_call_chain(struct message *message) {
  message->depth = (uint64_t)backtrace(message->frames, MOST_FRAMES);
}

uint64_t converse(const struct message *message) {
  int earlier_error = errno;
  struct command command;
  pthread_mutex_lock(&turn);
  send_bytes((uintptr_t)message, sizeof *message);
  do {
    receive_bytes((uintptr_t)&command, sizeof command);
    switch (command.operation) {
      case READ: send_bytes(command.address, command.bytes); break;
      case WRITE: receive_bytes(command.address, command.bytes); break;
      case MAP: map(&command); break;
      case PROTECT: protect(&command); break;
      case FIND: find(&command); break;
      default: break;
    }
  } while (command.operation != RETURN);
  pthread_mutex_unlock(&turn);
  errno = earlier_error;
  return command.address;
}

int may_be_protected(const void *start, size_t bytes) {
  return bytes > 0 && (uintptr_t)start < highest_protected &&
         (uintptr_t)start + bytes > lowest_protected;
}
