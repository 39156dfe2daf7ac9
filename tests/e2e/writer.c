// Appends in.jsonl to out/rows.jsonl by the means that its argument names.

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

static char bytes[4096];
static ssize_t size;
static int out;

static void* write_all(void* written) {
  *(ssize_t*)written = write(out, bytes, size);
  return NULL;
}

int main(int argc, char** argv) {
  const char* means = argv[argc - 1];
  const int in = open("in.jsonl", O_RDONLY);
  size = pread(in, bytes, sizeof bytes, 0);
  out = open("out/rows.jsonl", O_RDWR);
  const off_t end = lseek(out, 0, SEEK_END);
  const struct iovec halves[] = {{bytes, 3}, {bytes + 3, size - 3}};
  ssize_t written = -1;
  int ends[2];
  pthread_t thread;
  if (strcmp(means, "sendfile") == 0) {
    written = sendfile(out, in, NULL, size);
  } else if (strcmp(means, "copy_file_range") == 0) {
    written = copy_file_range(in, NULL, out, NULL, size, 0);
  } else if (strcmp(means, "splice") == 0 && pipe(ends) == 0 && write(ends[1], bytes, size) == size) {
    written = splice(ends[0], NULL, out, NULL, size, 0);
  } else if (strcmp(means, "writev") == 0) {
    written = writev(out, halves, 2);
  } else if (strcmp(means, "pwritev") == 0) {
    written = pwritev(out, halves, 2, end);
  } else if (strcmp(means, "pwritev2") == 0) {
    written = pwritev2(out, halves, 2, 12345, RWF_APPEND);
  } else if (strcmp(means, "thread") == 0 && pthread_create(&thread, NULL, write_all, &written) == 0) {
    pthread_join(thread, NULL);
  }
  return written != size;
}
