/* cli/apply/order.c: sorts definitions so that each follows what it names. Names are not bound
 * here, so one that may mean something else, such as a WITH query or another overload, gives way
 * when it would close a cycle. */
#include "cli/apply/project.h"
#include "parser/pieces.h"

typedef struct Need {
    size_t node;
    bool certain;
} Need;

typedef struct Node {
    Definition *definition;
    LIST(Need) needs;
    bool placed;
} Node;

typedef struct Graph {
    Arena *arena;
    Node *nodes;
    size_t count;
} Graph;

/* Of those that are ready, the earliest kind goes first. So subsources, which no statement names,
 * precede their readers, and an index precedes the views that could use it. */
static size_t rank(const Node *node) {
    static const ObjectKind kinds[] = {OBJECT_ROLE,       OBJECT_SCHEMA,   OBJECT_SECRET,
                                       OBJECT_CONNECTION, OBJECT_SEQUENCE, OBJECT_SOURCE,
                                       OBJECT_TABLE,      OBJECT_FUNCTION, OBJECT_INDEX};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i] == node->definition->kind) return i;
    return COUNT_OF(kinds) + (node->definition->kind == OBJECT_SINK);
}

static void need(Graph *graph, Node *node, const PieceList *pieces, size_t at, bool is_call,
                 bool certain) {
    size_t last = piece_after_name(pieces, at) - 1;
    const char *schema = last > at ? pieces->items[last - 2].text : "public";
    for (size_t i = 0; i < graph->count; i++) {
        const Definition *other = graph->nodes[i].definition;
        if (&graph->nodes[i] != node && (other->kind == OBJECT_FUNCTION) == is_call &&
            !strcmp(other->name, pieces->items[last].text) && !strcmp(other->schema, schema))
            list_push(graph->arena, &node->needs, {i, certain});
    }
}

static bool is_one_of(const PieceList *pieces, size_t at, const char *const *words) {
    while (*words && !piece_is(pieces, at, *words)) words++;
    return *words;
}

/* Where a relation may be named, other than in a FROM list. */
static bool may_be_relation(const PieceList *pieces, size_t at) {
    static const char *const before[] = {"table", "setof", "returns", "::", NULL};
    static const char *const windows[] = {"tumble", "hop", "session", NULL};
    return is_one_of(pieces, at - 1, before) ||
           (piece_is(pieces, at - 1, "(") && is_one_of(pieces, at - 2, windows));
}

static bool may_be_with_query(const PieceList *pieces, size_t use) {
    for (size_t at = 0; !piece_is(pieces, use + 1, ".") && at < pieces->len; at++) {
        if (!piece_is_name(pieces, at) ||
            strcmp(pieces->items[at].text, pieces->items[use].text) != 0)
            continue;
        size_t next = piece_is(pieces, at + 1, "(") ? piece_closing(pieces, at + 1) + 1 : at + 1;
        if (piece_is(pieces, next, "as") &&
            is_one_of(pieces, next + 1, (const char *const[]){"(", "not", "materialized", NULL}))
            return true;
    }
    return false;
}

/* `own` is the offset of the definition's own name, or -1. */
static void find_needs(Graph *graph, Node *node, const char *sql, int own, int relation) {
    PieceList pieces = pieces_of(graph->arena, sql, (TextRange){0, INT32_MAX});
    RelationUseList uses = parse_relation_uses(graph->arena, sql);
    for (size_t at = 0, next; at < pieces.len; at = next) {
        int offset = pieces.items[at].range.start;
        next = piece_after_name(&pieces, at);
        if (!piece_is_name(&pieces, at) || offset == own) continue;
        if (offset == relation || relation_use_at(&uses, offset))
            need(graph, node, &pieces, at, false, !may_be_with_query(&pieces, at));
        else if (may_be_relation(&pieces, at))
            need(graph, node, &pieces, at, false, false);
        else if (piece_is(&pieces, next, "("))
            need(graph, node, &pieces, at, true, false);
    }
}

static void add_needs(Graph *graph, Node *node) {
    const Statement *statement = node->definition->statement;
    int start = statement->range.start, relation = -1;
    if (statement->kind == STATEMENT_CREATE_INDEX) relation = statement->index.relation.offset;
    if (statement->kind == STATEMENT_CREATE_SINK) relation = statement->sink.relation.offset;
    find_needs(graph, node, script_copy(graph->arena, node->definition->script, statement->range),
               statement->name.offset - start, relation - start);
    if (statement->kind == STATEMENT_CREATE_FUNCTION && statement->function.body)
        find_needs(graph, node, statement->function.body, -1, -1);
}

static Node *awaited(const Graph *graph, const Node *node, bool only_certain) {
    for (size_t i = 0; i < node->needs.len; i++) {
        Need need = node->needs.items[i];
        if (!graph->nodes[need.node].placed && (need.certain || !only_certain))
            return &graph->nodes[need.node];
    }
    return NULL;
}

static Node *first_ready(const Graph *graph) {
    Node *best = NULL;
    for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (!node->placed && (!best || rank(node) < rank(best)) && !awaited(graph, node, false))
            best = node;
    return best;
}

static Node *next_in_cycle(const Graph *graph, const Node *node) {
    Node *certain = awaited(graph, node, true);
    return certain ? certain : awaited(graph, node, false);
}

/* Nothing is ready, so following needs from any node ends in a cycle. NULL if it is a real one. */
static Node *break_cycle(const Graph *graph, Error *err) {
    Node *start = graph->nodes;
    while (start->placed) start++;
    for (size_t i = 0; i < graph->count; i++) start = next_in_cycle(graph, start);
    for (Node *other = next_in_cycle(graph, start); other != start;
         other = next_in_cycle(graph, other))
        start = MIN(start, other); /* The first in the files is blamed. */
    Buf path = {.arena = graph->arena};
    Node *node = start;
    do {
        if (!awaited(graph, node, true)) return node;
        node = next_in_cycle(graph, node);
        buf_printf(&path, "%s reads %s", path.len ? ", which" : "It",
                   definition_name(graph->arena, node->definition));
    } while (node != start);
    const Definition *definition = start->definition;
    error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "%s depends on itself",
               definition_title(graph->arena, definition));
    error_detail(err, "%s.", buf_cstr(&path));
    script_blame(definition->script, definition->statement->range.start, err);
    return NULL;
}

bool definitions_order(Arena *arena, DefinitionList *definitions, Error *err) {
    Graph graph = {arena, ARENA_ARRAY(arena, Node, definitions->len), definitions->len};
    for (size_t i = 0; i < graph.count; i++) graph.nodes[i].definition = definitions->items[i];
    for (size_t i = 0; i < graph.count; i++) add_needs(&graph, &graph.nodes[i]);
    for (size_t i = 0; i < graph.count; i++) {
        Node *node = first_ready(&graph);
        if (!node && !(node = break_cycle(&graph, err))) return false;
        node->placed = true;
        definitions->items[i] = node->definition;
    }
    return true;
}
