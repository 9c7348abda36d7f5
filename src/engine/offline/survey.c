#include "engine/offline/survey.h"

#include "arrangements/store_audit.h"
#include "arrangements/wal.h"
#include "catalog/catalog_file.h"
#include "engine/core/directory.h"
#include "engine/system.h"

static void report(Findings *findings, const Error *damage) {
    findings->damage++;
    findings->report(damage);
}

static const char *path_of(Survey *survey, const char *name) {
    return arena_printf(&survey->arena, "%s/%s", survey->path, name);
}

static bool read_checkpoint(Survey *survey, Error *err) {
    const char *path = path_of(survey, STORE_FILE);
    const Manifest *manifest = &survey->manifest;
    if (!store_audit(path, AUDIT_VALUES, err) || !(survey->store = store_open_to_read(path, err)) ||
        !manifest_read(survey->store, &survey->arena, &survey->manifest, err))
        return false;
    for (size_t r = 0; r < manifest->relations.len; r++) {
        const SavedRelation *relation = &manifest->relations.items[r];
        for (size_t s = 0; s < relation->spines.len; s++) {
            const RunIds *runs = &relation->spines.items[s].runs;
            for (size_t i = 0; i < runs->len; i++)
                list_push(&survey->arena, &survey->runs, (NeededRun){runs->items[i], relation->id});
        }
    }
    return true;
}

/* `version` is the catalog's before the record, and then after it. */
static bool read_record(Survey *survey, Bytes record, uint64_t *version, Error *err) {
    RunIds stored = {0};
    Tick tick = {0};
    uint64_t next = tick_peek(record, &stored);
    for (size_t i = 0; i < stored.len; i++)
        list_push(&survey->arena, &survey->runs, (NeededRun){stored.items[i]});
    list_free(&stored);
    bool ok = tick_decode(record, survey->store, &tick, err);
    tick_release(&tick);
    survey->findings->records++;
    return ok &&
           (!next || next == ++*version ||
            error_set(err, SQLSTATE_DATA_CORRUPTED, "the log does not follow the checkpoint"));
}

static bool read_log(Survey *survey, uint64_t *version, Error *err) {
    const char *path = path_of(survey, LOG_FOLDER);
    uint64_t first = survey->manifest.log_segment;
    RecordList records = {0};
    bool ok = wal_require(path, first, err) &&
              wal_read(path, first, &survey->arena, &records, &survey->findings->torn_bytes, err);
    tick_leave_out_abandoned(&records);
    for (size_t i = 0; ok && i < records.len; i++)
        ok = read_record(survey, records.items[i], version, err);
    return ok;
}

static bool read_catalog(Survey *survey, uint64_t last, bool is_log_whole, Error *err) {
    uint64_t version = survey->manifest.catalog_version, newest;
    CatalogFile *file = catalog_file_open_to_read(path_of(survey, CATALOG_FILE), err);
    bool ok = file && catalog_file_load(file, version, survey->catalog, err);
    while (ok && version < last) ok = catalog_file_advance(file, ++version, survey->catalog, err);
    ok = ok && catalog_file_newest(file, &newest, err) &&
         (!is_log_whole || directory_check_versions(last, newest, err));
    survey->findings->lacks_last_ddl = ok && is_log_whole && newest > last;
    catalog_file_close(file);
    for (size_t i = 0; i < catalog_count(survey->catalog); i++)
        survey->findings->objects += catalog_at(survey->catalog, i)->id >= FIRST_USER_ID;
    return ok;
}

Survey survey_open(const char *path, Findings *findings) {
    Survey survey = {path, findings, .catalog = catalog_new()};
    Error err;
    system_add_objects(survey.catalog);
    bool ok = read_checkpoint(&survey, &err);
    if (!ok) survey.manifest = (Manifest){0};
    uint64_t version = survey.manifest.catalog_version;
    ok = ok && read_log(&survey, &version, &err);
    if (!ok) report(findings, &err);
    if (!read_catalog(&survey, version, ok, &err)) report(findings, &err);
    return survey;
}

void survey_close(Survey *survey) {
    catalog_release(survey->catalog);
    store_close(survey->store);
    arena_release(&survey->arena);
}

static const uint8_t *read_block(Survey *survey, BlockId id, Error *err) {
    const uint8_t *block = store_read(survey->store, id, err);
    if (!block) return NULL;
    survey->findings->blocks++;
    survey->findings->block_bytes += store_block_bytes(block).len;
    return block;
}

static bool blame(const Survey *survey, ObjectId owner, Error *err) {
    const Object *object = catalog_get(survey->catalog, owner);
    if (object)
        error_detail(err, "It belongs to %s \"%s\".", object_kind_name(object->kind), object->name);
    else
        error_detail(err, owner ? "It belongs to an object that the catalog does not have."
                                : "It belongs to a large write in the log.");
    return false;
}

bool survey_read_run(Survey *survey, NeededRun needed, BlockVisitor *visit, void *context,
                     Error *err) {
    Run *run = run_load(survey->store, needed.id, err);
    bool ok = run || blame(survey, needed.owner, err);
    for (uint32_t part = 0; ok && part <= run->index->blocks; part++) {
        BlockId id = run_block_id(run, part);
        const uint8_t *block = read_block(survey, id, err);
        ok = block ? !visit || visit(context, id, store_block_bytes(block), err)
                   : blame(survey, needed.owner, err);
        store_forget(survey->store, block);
    }
    run_release(run);
    return ok;
}

void survey_verify(const char *path, Findings *findings) {
    Survey survey = survey_open(path, findings);
    Error err;
    for (size_t i = 0; i < survey.runs.len; i++)
        if (!survey_read_run(&survey, survey.runs.items[i], NULL, NULL, &err))
            report(findings, &err);
    survey_close(&survey);
}
