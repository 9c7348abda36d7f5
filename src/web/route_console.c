/* web/route_console.c: the files of console/, from the binary. They hold no data, so they need no
 * login, and the page can say that the server is still starting. */
#include "web/routes.h"

#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

/* Each file's name and then its text, as C strings, up to an empty name. The Makefile lists them.
 */
extern const char console_files[];
__asm__(".pushsection .rodata\n"
        "console_files:\n"
        ".irp file, " CONSOLE_FILES "\n"
        ".asciz \"\\file\"\n"
        ".incbin \"console/\\file\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");

static const char *next_string(const char *string) { return string + strlen(string) + 1; }

static const char *find_text(const char *wanted) {
    for (const char *name = console_files; *name; name = next_string(next_string(name)))
        if (!strcmp(name, wanted)) return next_string(name);
    return NULL;
}

static const char *content_type(const char *name) {
    static const struct {
        const char *extension, *type;
    } types[] = {{".html", "text/html; charset=utf-8"},
                 {".js", "text/javascript; charset=utf-8"},
                 {".css", "text/css; charset=utf-8"},
                 {".svg", "image/svg+xml"}};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (!strcmp(extension, types[i].extension)) return types[i].type;
    return "text/plain; charset=utf-8";
}

static void answer_with(Request *request, const char *name) {
    const char *text = find_text(name);
    if (!text) {
        Error err;
        error_fill(&err, SQLSTATE_UNDEFINED_OBJECT, "the console has no file \"%s\"", name);
        request_refuse(request, MHD_HTTP_NOT_FOUND, &err);
        return;
    }
    buf_str(&request->answer.body, text);
    request_answer(request, MHD_HTTP_OK, content_type(name));
    request_add_header(request, "Content-Security-Policy", POLICY);
    request_add_header(request, "Referrer-Policy", "same-origin");
}

static void answer_page(Request *request) { answer_with(request, "index.html"); }
static void answer_file(Request *request) { answer_with(request, request->rest); }

const Route console_route = {"GET", "/", answer_page, NEEDS_NOTHING};
const Route console_file_route = {"GET", "/console/*", answer_file, NEEDS_NOTHING};
