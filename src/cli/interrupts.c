#include "cli/interrupts.h"

#include <signal.h>

static volatile sig_atomic_t signalled;

static void on_signal(int number) { signalled = true; }

void interrupts_catch(void) {
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool interrupted(void) { return signalled; }
