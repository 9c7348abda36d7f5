#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* Holds the tests' folders. The runner removes it, since a test that fails cannot. */
static char root[] = "/tmp/freshet-unit-XXXXXX";
static char folder[sizeof root + 8];

const char *unit_folder(void) {
    if (*folder) return folder;
    snprintf(folder, sizeof folder, "%s/XXXXXX", root);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    return folder;
}

static void forget_folder(void) { *folder = '\0'; }

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

int main(void) {
    if (!mkdtemp(root)) {
        perror(root);
        return 1;
    }
    Suite *suite = suite_create(unit_name);
    TCase *tests = tcase_create(unit_name);
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, forget_folder, NULL);
    unit_add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS) || failed;
}
