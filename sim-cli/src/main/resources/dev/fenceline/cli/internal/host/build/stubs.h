/* Defines a CUDA function, whatever its parameters, as a jump to forward.c. The list of functions
   is taken from the toolkit's headers when the stand-in is built. */
#define STUB(name)                                \
  __asm__(".section .rodata\n"                    \
          "1: .asciz \"" name "\"\n"              \
          ".text\n"                               \
          ".globl " name "\n"                     \
          ".type " name ", @function\n" name ":\n" \
          "  lea 1b(%rip), %r11\n"                \
          "  jmp *fenceline_enter@GOTPCREL(%rip)\n");

/* With --default-stream per-thread, some functions have one of these suffixes. */
#define FUNCTION(name) STUB(#name) STUB(#name "_ptsz") STUB(#name "_ptds")
