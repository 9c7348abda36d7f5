#include "engine/session_state.h"

#include "parser/parser.h"
#include "values/datetime.h"
#include "values/utf8.h"

#include <stdio.h>

static int64_t now(void) { return timestamp_from_unix_us(clock_wall_us()); }

static void copy_clipped(char *to, size_t size, const char *text) {
    size_t len = utf8_clip(bytes_of(text, strnlen(text, size)), size - 1);
    memcpy(to, text, len);
    to[len] = '\0';
}

void activity_open(Session *session, const SessionConfig *config) {
    ActivityEntry *entry = &session->activity;
    entry->session = session;
    entry->activity = (Activity){config->backend_pid, session_user(session),
                                 .client_port = config->client.port, .opened = now()};
    snprintf(entry->activity.client_host, sizeof entry->activity.client_host, "%s",
             config->client.host);
    activity_rest(session, SESSION_IDLE);
    Registry *registry = engine_registry(session->engine);
    mutex_lock(&registry->mutex);
    TAILQ_INSERT_TAIL(&registry->entries, entry, link);
    mutex_unlock(&registry->mutex);
}

void activity_close(Session *session) {
    if (!session->activity.session) return;
    Registry *registry = engine_registry(session->engine);
    mutex_lock(&registry->mutex);
    TAILQ_REMOVE(&registry->entries, &session->activity, link);
    mutex_unlock(&registry->mutex);
}

void activity_run(Session *session, const char *query) {
    Activity *activity = &session->activity.activity;
    mutex_lock(&session->activity.mutex);
    activity->state = "active";
    activity->transaction_start = session->block.start;
    activity->query_start = activity->state_change = session->statement_start;
    copy_clipped(activity->query, sizeof activity->query, query);
    mutex_unlock(&session->activity.mutex);
}

void activity_rest(Session *session, SessionStatus status) {
    Activity *activity = &session->activity.activity;
    mutex_lock(&session->activity.mutex);
    activity->state = status == SESSION_IDLE     ? "idle"
                      : status == SESSION_FAILED ? "idle in transaction (aborted)"
                                                 : "idle in transaction";
    if (status != SESSION_IN_TRANSACTION) activity->transaction_start = 0;
    activity->state_change = now();
    copy_clipped(activity->application, sizeof activity->application,
                 settings_get(&session->settings, SETTING_APPLICATION_NAME));
    mutex_unlock(&session->activity.mutex);
}

static void hide_secret(Activity *activity) {
    const char *secret = find_secret_text(activity->query);
    if (!secret) return;
    size_t kept = (size_t)(secret - activity->query);
    snprintf(activity->query + kept, sizeof activity->query - kept, " ********");
}

ActivityList activity_list(Engine *engine, Arena *arena) {
    Registry *registry = engine_registry(engine);
    ActivityList list = {0};
    mutex_lock(&registry->mutex);
    for (ActivityEntry *entry = TAILQ_FIRST(&registry->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        mutex_lock(&entry->mutex);
        list_push(arena, &list, entry->activity);
        mutex_unlock(&entry->mutex);
    }
    mutex_unlock(&registry->mutex);
    for (size_t i = 0; i < list.len; i++) hide_secret(&list.items[i]);
    return list;
}

static bool check_signal(const Catalog *catalog, ObjectId role, ObjectId target, bool ends,
                         Error *err) {
    if (role_is_superuser(catalog, target) && !role_is_superuser(catalog, role))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be a superuser to %s",
                         ends ? "terminate superuser process" : "cancel superuser query");
    return role_acts_as(catalog, role, target) ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be a member of the role whose %s",
                     ends ? "process is being terminated" : "query is being canceled");
}

bool activity_signal(Engine *engine, const Catalog *catalog, ObjectId role, int32_t pid,
                     CancelReason reason, bool *found, Error *err) {
    Registry *registry = engine_registry(engine);
    bool ends = reason == CANCEL_SHUTDOWN;
    mutex_lock(&registry->mutex);
    ActivityEntry *entry = TAILQ_FIRST(&registry->entries);
    while (entry && entry->activity.pid != pid) entry = TAILQ_NEXT(entry, link);
    *found = entry;
    bool ok = !entry || check_signal(catalog, role, entry->activity.role, ends, err);
    if (entry && ok) {
        const SessionConfig *config = &entry->session->config;
        session_interrupt(entry->session, reason);
        if (ends && config->hang_up) config->hang_up(config->context);
    }
    mutex_unlock(&registry->mutex);
    return ok;
}
