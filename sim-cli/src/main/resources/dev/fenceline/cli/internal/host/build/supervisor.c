/* Usage: supervisor RUNTIME DRIVER PROGRAM NAME [ARGUMENT...]
   Runs the program with those two libraries preloaded. When it ends, or Fenceline does, every
   process that it started is killed. Standard input and output are the pipes to Fenceline. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

enum { RUNTIME = 202, DRIVER = 203, CANNOT_START = 127, PIPE_BYTES = 1 << 20 };

static void must(int result, const char *what) {
  if (result < 0) {
    perror(what);
    _exit(CANNOT_START);
  }
}

static void open_as(int number, const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  must(file, path);
  must(dup2(file, number), path);
}

static void run(char **words) {
  const struct rlimit no_core = {0, 0};
  const char *others = getenv("LD_PRELOAD");
  char *preloaded;
  must(dup2(STDIN_FILENO, FROM_FENCELINE), "dup2");
  must(dup2(STDOUT_FILENO, TO_FENCELINE), "dup2");
  must(dup2(STDERR_FILENO, STDOUT_FILENO), "dup2");
  open_as(STDIN_FILENO, "/dev/null");
  /* LD_PRELOAD cannot hold a path with a space or a colon. */
  open_as(RUNTIME, words[1]);
  open_as(DRIVER, words[2]);
  must(asprintf(&preloaded, "/proc/self/fd/%d /proc/self/fd/%d %s", RUNTIME, DRIVER,
                others == NULL ? "" : others),
       "asprintf");
  setenv("LD_PRELOAD", preloaded, 1);
  free(preloaded);
  /* Each of these only helps, and a container may forbid it. */
  fcntl(FROM_FENCELINE, F_SETPIPE_SZ, PIPE_BYTES);
  fcntl(TO_FENCELINE, F_SETPIPE_SZ, PIPE_BYTES);
  personality(ADDR_NO_RANDOMIZE);
  setrlimit(RLIMIT_CORE, &no_core);
  must(execv(words[3], words + 4), words[3]);
}

int main(int count, char **words) {
  sigset_t awaited, usual;
  pid_t fenceline = getppid();
  int status = 0;
  if (count < 5) return CANNOT_START;
  sigemptyset(&usual);
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  /* Ctrl-C is for Fenceline alone, which would take the program's death for a finding. */
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != fenceline) return CANNOT_START;

  pid_t program = fork();
  must(program, "fork");
  if (program == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    run(words);
  }
  setpgid(program, program);
  for (siginfo_t info = {0}; info.si_signo != SIGTERM;) {
    sigwaitinfo(&awaited, &info);
    if (info.si_signo == SIGCHLD && info.si_code != CLD_STOPPED && info.si_code != CLD_CONTINUED) break;
  }
  kill(-program, SIGKILL);
  kill(program, SIGKILL);
  waitpid(program, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
