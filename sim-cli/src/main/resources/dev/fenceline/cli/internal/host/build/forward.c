/* Where every CUDA function leads, and the hooks that the first call sets. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "standin.h"

/* A function's stub jumps here, with its name in r11. */
__asm__(
    ".text\n"
    ".globl fenceline_enter\n"
    ".type fenceline_enter, @function\n"
    "fenceline_enter:\n"
    "  .cfi_startproc\n"
    "  sub $56, %rsp\n"
    "  .cfi_adjust_cfa_offset 56\n"
    "  mov %rdi, (%rsp)\n"
    "  mov %rsi, 8(%rsp)\n"
    "  mov %rdx, 16(%rsp)\n"
    "  mov %rcx, 24(%rsp)\n"
    "  mov %r8, 32(%rsp)\n"
    "  mov %r9, 40(%rsp)\n"
    "  mov %r11, %rdi\n"
    "  mov %rsp, %rsi\n"
    "  lea 64(%rsp), %rdx\n"
    "  call forward\n"
    "  add $56, %rsp\n"
    "  .cfi_adjust_cfa_offset -56\n"
    "  ret\n"
    "  .cfi_endproc\n");

static pthread_once_t started = PTHREAD_ONCE_INIT;
static const uint64_t no_arguments[6];

/* A program may register an array on its stack, whose page is then protected. So the main thread
   converses on another stack. */
static char other_stack[1 << 16];
static ucontext_t caller, callee;
static struct message request;
static uint64_t result;

static void answer_request(void) { result = converse(&request); }

static uint64_t converse_aside(const struct message *message) {
  request = *message;
  getcontext(&callee);
  callee.uc_stack.ss_sp = other_stack;
  callee.uc_stack.ss_size = sizeof other_stack;
  callee.uc_link = &caller;
  makecontext(&callee, answer_request, 0);
  swapcontext(&caller, &callee);
  return result;
}

static void tell_fork(void) { forward("fork", no_arguments, NULL); }

static void tell_exit(void) { forward("exit", no_arguments, NULL); }

/* Not a constructor: a shell that the program runs loads this library too. */
static void start(void) {
  /* A run may be ended at any call, and what it has printed should not be lost. A buffer on the
     heap could share a protected page with registered memory. */
  static char printed[BUFSIZ];
  setvbuf(stdout, printed, _IOLBF, sizeof printed);
  watch_faults();
  pthread_atfork(tell_fork, NULL, NULL);
  atexit(tell_exit);
}

uint64_t forward(const char *name, const uint64_t *registers, const void *stack) {
  struct message message;
  pthread_once(&started, start);
  begin_message(&message, name);
  memcpy(message.words, registers, sizeof no_arguments);
  message.words[6] = (uintptr_t)stack;
  add_call_chain(&message);
  return message.thread == message.process ? converse_aside(&message) : converse(&message);
}
