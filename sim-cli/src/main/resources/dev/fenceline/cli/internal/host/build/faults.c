/* Tells Fenceline of crashes, and of accesses to protected pages. Where it only lifts the
   protection for one access, the processor runs that instruction and traps. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "standin.h"

/* The answers to "@fault", as in CallServer.java. */
enum { NOT_PROTECTED, RETRY, STEP };

enum { TRAP_FLAG = 0x100, WRITE_FAULT = 2 };

static char signal_stack[1 << 18];
static volatile sig_atomic_t unwinding;
static int watching;

typedef int set_action(int, const struct sigaction *, struct sigaction *);

static int is_stepping(const ucontext_t *context) {
  return (context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG) != 0;
}

/* The unwinder itself may touch a protected page of the stack. */
static void add_interrupted_chain(struct message *message, const ucontext_t *context) {
  if (unwinding || is_stepping(context)) return;
  unwinding = 1;
  add_call_chain(message);
  unwinding = 0;
  for (uint64_t i = 0; i < message->depth; i++) {
    /* Fenceline takes each frame for a return address, and looks one byte before it. */
    if ((greg_t)message->frames[i] == context->uc_mcontext.gregs[REG_RIP]) {
      message->frames[i] = (char *)message->frames[i] + 1;
      break;
    }
  }
}

static void on_signal(int number, siginfo_t *info, void *interrupted) {
  ucontext_t *context = interrupted;
  greg_t *registers = context->uc_mcontext.gregs;
  struct message message;
  if (number == SIGTRAP && is_stepping(context)) {
    registers[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    begin_message(&message, "@stepped");
    converse(&message);
    return;
  }
  if (number == SIGSEGV && info->si_code == SEGV_ACCERR) {
    begin_message(&message, "@fault");
    message.words[0] = (uintptr_t)info->si_addr;
    message.words[2] = (registers[REG_ERR] & WRITE_FAULT) != 0;
    message.words[3] = (uint64_t)registers[REG_RIP];
    add_interrupted_chain(&message, context);
    uint64_t answer = converse(&message);
    if (answer == STEP) registers[REG_EFL] |= TRAP_FLAG;
    if (answer != NOT_PROTECTED) return;
  }
  begin_message(&message, "@crash");
  message.words[0] = (uint64_t)number;
  message.words[1] = info->si_code == SI_KERNEL;
  add_interrupted_chain(&message, context);
  converse(&message);
  _exit(128 + number);
}

void watch_faults(void) {
  static const int fatal[] = {SIGSEGV, SIGTRAP, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  sigaltstack(&stack, NULL);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &action, NULL);
  watching = 1;
}

/* Test frameworks catch these two signals, and would take each protected access for a crash. */
static int is_kept(int number) { return watching && (number == SIGSEGV || number == SIGTRAP); }

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *earlier) {
  set_action *next = (set_action *)dlsym(RTLD_NEXT, "sigaction");
  return next(number, is_kept(number) ? NULL : action, earlier);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
  __typeof__(signal) *next = (__typeof__(signal) *)dlsym(RTLD_NEXT, "signal");
  return is_kept(number) ? SIG_DFL : next(number, handler);
}

uint64_t begin_access(const void *start, size_t bytes, int writes) {
  const uint64_t words[6] = {(uintptr_t)start, bytes, (uint64_t)writes};
  return may_be_protected(start, bytes) ? forward("@fault", words, NULL) : NOT_PROTECTED;
}

void end_access(uint64_t lifted) {
  static const uint64_t none[6];
  if (lifted == STEP) forward("@stepped", none, NULL);
}
