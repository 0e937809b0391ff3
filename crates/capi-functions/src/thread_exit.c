#include <pthread.h>
#include <stddef.h>

/* This unwinds the stack, and a Rust frame on it would abort. So it is only for a thread that has nothing but C's. */
void PyThread_exit_thread(void) {
    pthread_exit(NULL);
}
