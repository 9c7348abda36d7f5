/* engine/system/cells.c: rows that are given by column name, and the cells that they share. */
#include "engine/system/relation.h"
#include "values/array.h"
#include "values/forms.h"
#include "values/quote.h"

static const Param *blank_row(SystemScan *scan) {
    if (scan->blank) return scan->blank;
    Param *row = ARENA_ARRAY(scan->arena, Param, scan->rows.types.len);
    for (size_t i = 0; i < scan->rows.types.len; i++) {
        const SystemColumn *column = &scan->columns[i];
        row[i] = cell_parsed(scan, column->type, column->otherwise);
    }
    return scan->blank = row;
}

void system_add_cells(SystemScan *scan, const NamedCell *cells, size_t count) {
    size_t width = scan->rows.types.len, at = 0;
    Param row[SYSTEM_COLUMNS_MAX];
    assert(width <= COUNT_OF(row));
    memcpy(row, blank_row(scan), width * sizeof *row);
    for (size_t i = 0; i < count; i++) {
        for (size_t tried = 0; strcmp(scan->columns[at].name, cells[i].column) != 0; tried++) {
            assert(tried < width);
            at = (at + 1) % width;
        }
        row[at] = cells[i].value;
    }
    row_builder_add(&scan->rows, row);
}

Param cell_parsed(SystemScan *scan, TypeId type, const char *text) {
    Param cell = {0};
    Error unused;
    cell.is_null = !text || !datum_parse(type_of(type), bytes_of_str(text), &(TextStyle){0},
                                         scan->arena, &cell.value, &unused);
    assert(!text || !cell.is_null);
    return cell;
}

Param cell_char(char c) { return (Param){.value.bytes = char_of_byte((uint8_t)c)}; }

Param cell_array(ArrayBuilder *builder, int32_t lower) {
    Param cell = {0};
    Error unused;
    cell.is_null = !array_finish(builder, &(ArrayShape){1, {(int32_t)builder->count}, {lower}},
                                 &cell.value, &unused);
    return cell;
}

Param cell_ints(SystemScan *scan, TypeId type, IntList values) {
    const TypeInfo *element = type_info(type_info(type)->element);
    ArrayBuilder builder = array_builder(scan->arena, element->id);
    for (size_t i = 0; i < values.len; i++) array_add(&builder, &(Datum){.i = values.items[i]});
    return cell_array(&builder, element->array == type);
}

Param cell_texts(SystemScan *scan, StringList values) {
    ArrayBuilder builder = array_builder(scan->arena, TYPE_TEXT);
    for (size_t i = 0; i < values.len; i++)
        array_add(&builder, &(Datum){.bytes = bytes_of_str(values.items[i])});
    return values.len ? cell_array(&builder, 1) : cell_null();
}

Param cell_schema(SystemScan *scan, const Object *object) {
    return cell_text(viewer_schema_name(&scan->viewer, object));
}

ObjectId owner_of(const SystemScan *scan, const Object *object) {
    const Object *parent = catalog_get(scan->catalog, object->parent);
    return (parent ? parent : object)->owner;
}

Param cell_owner(SystemScan *scan, const Object *object) {
    return cell_text(role_name(scan->catalog, owner_of(scan, object)));
}

static void add_role_name(Buf *text, const char *name) {
    static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (name && name[strspn(name, bare)])
        quote_ident(bytes_of_str(name), text);
    else if (name)
        buf_str(text, name);
}

Param cell_acl(SystemScan *scan, const Object *object) {
    if (!object || !object->has_grants) return cell_null();
    GrantList grants = object_grants(object, scan->arena);
    ArrayBuilder items = array_builder(scan->arena, TYPE_ACLITEM);
    for (size_t i = 0; i < grants.len; i++) {
        Buf item = {.arena = scan->arena};
        add_role_name(&item, role_name(scan->catalog, grants.items[i].grantee));
        buf_byte(&item, '=');
        for (int bit = 0; bit < PRIVILEGE_COUNT; bit++)
            if (grants.items[i].privileges >> bit & 1)
                buf_byte(&item, (uint8_t)PRIVILEGE_LETTERS[bit]);
        buf_byte(&item, '/');
        add_role_name(&item, role_name(scan->catalog, object->owner));
        array_add(&items, &(Datum){.bytes = buf_bytes(&item)});
    }
    return cell_array(&items, 1);
}
