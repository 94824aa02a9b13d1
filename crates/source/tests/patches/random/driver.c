// Runs each program with each input in a process of its own. A fork is much cheaper than loading the runtime again.
// `programs` and `inputs` are defined before this text, and each ends with a null pointer.
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern void __tgt_set_info_flag(unsigned flags);

static void run(void (*program)(void), const char *input, int garbage, int is_traced) {
  int status;
  if (fork() == 0) {
    int ends[2];
    if (pipe(ends) || write(ends[1], input, strlen(input)) < 0 || dup2(ends[0], 0)) _exit(1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // While it traces, LLVM 22 can wait for its own lock in the update of a Fortran array. So no result is taken from the
    // traced run, and it is given up sooner.
    __tgt_set_info_flag(is_traced ? 32 : 0);
    alarm(is_traced ? 1 : 20);
    mallopt(M_PERTURB, garbage);
    program();
    fflush(stdout);
    _exit(0);
  }
  wait(&status);
  dprintf(1, "%s<end of run>", status ? "<failed>" : "");
  dprintf(2, "<end of run>");
}

int main(void) {
  for (int program = 0; programs[program]; program++) {
    run(programs[program], inputs[0], 165, 1);
    for (int input = 0; inputs[input]; input++) {
      // Results that depend on fresh memory differ between these two.
      run(programs[program], inputs[input], 165, 0);
      run(programs[program], inputs[input], 58, 0);
    }
  }
  return 0;
}
