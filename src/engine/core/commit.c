#include "engine/core/commit.h"

#include "engine/core/conflicts.h"
#include "engine/core/snapshot.h"

size_t commits_that_share_a_tick(const CommitList *queue) {
    if (!queue->len || queue->items[0]->catalog) return MIN(queue->len, 1U);
    /* Reads are checked against the published tick, so no commit may come between. */
    size_t count = 1;
    while (count < queue->len && !queue->items[count]->catalog && !queue->items[count]->reads.len)
        count++;
    return count;
}

size_t commit_log_bytes(const Commit *commit) {
    size_t bytes = 0;
    for (size_t i = 0; i < commit->input.len; i++)
        bytes += change_log_bytes(&commit->input.items[i]);
    for (size_t i = 0; i < commit->writes.len; i++)
        if (commit->writes.items[i].object->kind == OBJECT_TABLE)
            bytes += change_log_bytes(&(Change){.runs = commit->writes.items[i].runs});
    return bytes;
}

bool check_same_table(const Object *written, const Object *current, Error *err) {
    if (!current) return error_dropped(written, err);
    return object_same_definition(written, current) ||
           error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                     "table \"%s\" was altered by a concurrent transaction", written->name);
}

static bool check_reads(const Commit *commit, const Graph *graph) {
    for (size_t i = 0; i < commit->reads.len; i++) {
        const Relation *relation = graph_find(graph, commit->reads.items[i]);
        if (relation && relation->changed_at <= commit->read_at) continue;
        error_set(commit->err, SQLSTATE_SERIALIZATION_FAILURE,
                  "could not serialize access due to read/write dependencies among transactions");
        if (relation)
            error_detail(commit->err, "\"%s\" changed after it was read.", relation->object->name);
        else
            error_detail(commit->err, "A relation was dropped after it was read.");
        error_hint(commit->err, "The transaction might succeed if retried.");
        return false;
    }
    return true;
}

static bool check_write(const Commit *commit, const Write *write, const Graph *graph) {
    const Object *current = catalog_get(graph->catalog, write->object->id);
    if (write->object->kind == OBJECT_TABLE && !commit->catalog &&
        !check_same_table(write->object, current, commit->err))
        return false;
    if (!current || !current->unique) return true;
    const Relation *relation = graph_find(graph, current->id);
    if (relation->changed_at <= write->checked_at && !relation->admitted) return true;
    RunList *stored = spine_snapshot(relation->rows);
    bool ok =
        check_unique(graph->catalog, current, stored, relation->admitted, write->runs, commit->err);
    run_list_release(stored);
    return ok;
}

static bool check_hidden(const Commit *commit, const Graph *graph) {
    for (size_t i = 0; commit->catalog && i < graph->relations.len; i++) {
        const Relation *relation = graph->relations.items[i];
        if (!relation->suspension || catalog_has_version(graph->catalog, relation->object))
            continue;
        *commit->err = *relation->suspension;
        return false;
    }
    return true;
}

static void admit(Commit *commit, Graph *graph, Tick *tick) {
    bool ok = check_reads(commit, graph) && check_hidden(commit, graph);
    for (size_t i = 0; ok && i < commit->writes.len; i++)
        ok = check_write(commit, &commit->writes.items[i], graph);
    for (size_t i = 0; ok && i < commit->guards.len; i++)
        ok = guard_check(graph, commit->catalog, &commit->guards.items[i], commit->err);
    commit->admitted = ok;
    if (ok && commit->catalog) {
        tick->catalog = catalog_retain(commit->catalog);
        tick->catalog_version = graph->catalog_version + 1;
    }
    for (size_t i = 0; ok && i < commit->input.len; i++)
        list_push(NULL, &tick->changes, commit->input.items[i]);
    for (size_t i = 0; ok && i < commit->writes.len; i++) {
        const Write *write = &commit->writes.items[i];
        Relation *relation = graph_find(graph, write->object->id);
        if (relation && relation->object->unique)
            run_list_append(&relation->admitted, run_list_retain(write->runs));
        if (write->object->kind == OBJECT_TABLE)
            list_push(NULL, &tick->changes,
                      (Change){write->object->id, run_list_retain(write->runs)});
    }
}

static void forget_admitted(const Commit *commit, const Graph *graph) {
    for (size_t i = 0; i < commit->writes.len; i++) {
        Relation *relation = graph_find(graph, commit->writes.items[i].object->id);
        if (!relation) continue;
        run_list_release(relation->admitted);
        relation->admitted = NULL;
    }
}

void commits_admit(const CommitList *commits, Graph *graph, Tick *tick) {
    for (size_t i = 0; i < commits->len; i++) admit(commits->items[i], graph, tick);
    for (size_t i = 0; i < commits->len; i++) forget_admitted(commits->items[i], graph);
}
