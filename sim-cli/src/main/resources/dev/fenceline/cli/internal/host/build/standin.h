/* The stand-in CUDA runtime. It decides nothing: each call becomes a message to Fenceline, which
   reads and writes this process with commands until it gives the call's result. */
#ifndef FENCELINE_STANDIN_H
#define FENCELINE_STANDIN_H

#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* The pipes, where the supervisor leaves them. */
enum { FROM_FENCELINE = 200, TO_FENCELINE = 201 };

enum { MOST_FRAMES = 48, NAME_BYTES = 64 };

/* Channel.java reads this. */
struct message {
  char name[NAME_BYTES]; /* a function, or an event of faults.c */
  uint64_t process, thread;
  uint64_t words[7]; /* the six registers of arguments, then the address of the others */
  uint64_t depth;
  void *frames[MOST_FRAMES]; /* return addresses, innermost first */
};

/* channel.c */
void begin_message(struct message *message, const char *name);
void add_call_chain(struct message *message);
uint64_t converse(const struct message *message);
int may_be_protected(const void *start, size_t bytes);

/* forward.c */
uint64_t forward(const char *name, const uint64_t *registers, const void *stack);

/* faults.c */
void watch_faults(void);
uint64_t begin_access(const void *start, size_t bytes, int writes);
void end_access(uint64_t lifted);

#endif
