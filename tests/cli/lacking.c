/* lacking locks|mappings PROGRAM...: runs a program as if no file system had byte locks, or shared mappings. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int locks = strcmp(argv[1], "locks") == 0;
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, locks ? SYS_fcntl : SYS_mmap, 0, 3),
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, locks ? offsetof(struct seccomp_data, args[1])
                                                                         : offsetof(struct seccomp_data, args[3])),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, locks ? F_SETLKW : MAP_SHARED, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (locks ? ENOLCK : ENODEV)),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    return 77;
  execv(argv[2], argv + 2);
  return 2;
}
