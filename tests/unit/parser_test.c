/* Trees, errors and limits of the parser. Messages and positions are PostgreSQL 15's. */
#include "base/buf.h"
#include "parser/parser.h"
#include "unit.h"

static Arena arena;
static Error err;

static void release(void) { arena_release(&arena); }

static void print_type(Buf *out, const AstType *type) {
    buf_str(out, type->name.name);
    for (size_t i = 0; i < type->modifiers.len; i++)
        buf_printf(out, ":%d", type->modifiers.items[i]);
    if (type->array) buf_str(out, "[]");
}

/* Prints (head arg …), or a leaf's text. */
static void print(Buf *out, const Ast *node) {
    static const char *const heads[] = {
        [AST_AND] = "and",
        [AST_OR] = "or",
        [AST_NOT] = "not",
        [AST_IS_NULL] = "null?",
        [AST_BETWEEN] = "between",
        [AST_IN_LIST] = "in",
        [AST_ANY] = "any",
        [AST_ROW] = "row",
        [AST_SUBQUERY] = "query",
        [AST_SUBSCRIPT] = "at",
        [AST_IS_DISTINCT] = "distinct",
        [AST_ARRAY] = "array",
        [AST_COALESCE] = "COALESCE",
        [AST_GROUPING_SETS] = NULL,
    };
    const char *head = heads[node->kind] ? heads[node->kind] : node->name.name;
    if (node->kind == AST_COLUMN) {
        buf_str(out, node->names.items[node->names.len - 1]);
    } else if (!head && !node->args.len) {
        buf_str(out, node->text);
    } else {
        buf_str(out, node->negated ? "(!" : "(");
        if (node->kind == AST_CAST)
            print_type(out, node->type);
        else
            buf_str(out, head ? head : node->text);
        for (size_t i = 0; i < node->args.len; i++) {
            buf_byte(out, ' ');
            print(out, node->args.items[i]);
        }
        buf_byte(out, ')');
    }
}

static const char *const trees[][2] = {
    {"a + b * c ^ d - e", "(- (+ a (* b (^ c d))) e)"},
    {"-2 ^ 2", "(^ -2 2)"},
    {"-2::int", "(- (int4 2))"},
    {"a<-1", "(< a -1)"},
    {"a != b", "(<> a b)"},
    {"a || b + c = d", "(= (|| a (+ b c)) d)"},
    {"a or b and not c = d or e", "(or a (and b (not (= c d))) e)"},
    {"a = b is not null", "(!null? (= a b))"},
    {"a is distinct from b = c", "(distinct a (= b c))"},
    {"a not between b + 1 and c and d", "(and (!between a (+ b 1) c) d)"},
    {"a = b in (1, 2)", "(= a (in b 1 2))"},
    {"a not in ((select 1))", "(not (any a))"},
    {"a in ((select 1), 2)", "(in a (query) 2)"},
    {"a + b = any (c)", "(any (+ a b) c)"},
    {"a = b + any (c)", "(= a (any b c))"},
    {"a not ilike b || c escape d", "(!~~* a (like_escape (|| b c) d))"},
    {"a similar to b", "(~ a (similar_to_escape b))"},
    {"a operator(pg_catalog.*) b + c", "(* a (+ b c))"},
    {"a + b at time zone c", "(+ a (timezone c b))"},
    {"(a, b) overlaps (c, d)", "(overlaps a b c d)"},
    {"extract(YEAR from a)", "(extract year a)"},
    {"position(a in position)", "(position position a)"},
    {"substring(a for 2 from 3)", "(substring a 3 2)"},
    {"trim(leading 'x' from a)", "(ltrim a x)"},
    {"a is not nfkc normalized", "(not (is_normalized a NFKC))"},
    {"coalesce(a, \"coalesce\"(b => 1))", "(COALESCE a (coalesce (b 1)))"},
    {"(f(a))[1][2:].b", "(b (at (f a)))"},
    {"array[[1], [2]]", "(array (array 1) (array 2))"},
    {"a::double precision[]", "(float8[] a)"},
    {"a::char", "(bpchar:1 a)"},
    {"a::\"char\"", "(char a)"},
    {"char 'abc'", "(bpchar abc)"},
    {"a::national character varying(3)", "(varchar:3 a)"},
    {"a::float(24)", "(float4 a)"},
    {"timestamp(3) with time zone 'x'", "(timestamptz:3 x)"},
    {"interval '1' day to second(2)", "(interval:7176:2 1)"},
    {"interval(3) '1'", "(interval:32767:3 1)"},
    {"'it''s' -- c\n ' on'", "it's on"},
    {"E'\\x41\\101\\u00e9\\uD83D\\uDE00\\n\\'\\\\'", "AAé😀\n'\\"},
    {"U&'d!0061!!' uescape '!'", "da!"},
    {"$a$ $$ 'x' $a$", " $$ 'x' "},
    {"X'1F'", "x1F"},
    {"T./* a /* b */ */SELECT", "select"},
    {"\"A\"\"b\"", "A\"b"},
};

START_TEST(builds_trees) {
    const Ast *node = parse_expression(&arena, trees[_i][0], &err);
    ck_assert_msg(node, "%s: %s", trees[_i][0], err.message);
    Buf out = {.arena = &arena};
    print(&out, node);
    ck_assert_str_eq(buf_cstr(&out), trees[_i][1]);
}

static Statement *parse_one(const char *text) {
    StatementList list;
    ck_assert_msg(parse_statements(&arena, text, &list, &err), "%s: %s", text, err.message);
    ck_assert_uint_eq(list.len, 1);
    return list.items[0];
}

static const struct {
    StatementKind kind;
    const char *text;
} accepted[] = {
    {STATEMENT_SELECT, "select key, value, time, row, rows, values, exists, 1 name, 2 desc, 3 as "
                       "from from source format"},
    {STATEMENT_SELECT, "select distinct on (a) * from (a natural left join b cross join c) j, "
                       "lateral (values (1)) v(x) full join d using (x) as u"},
    {STATEMENT_SELECT, "select from unnest(a) with ordinality u(a, n), rows from (f() as (a int), "
                       "g()), h() as (b text)"},
    {STATEMENT_SELECT,
     "select sum(a) filter (where b) over (w order by a groups between 1 preceding and current row "
     "exclude ties), mode() within group (order by a) from t group by grouping sets ((), (a, b), "
     "rollup (a)) window w as (partition by rows)"},
    {STATEMENT_SELECT,
     "with recursive time as not materialized (table t) ((select 1) union all select 2) order by 1 "
     "using > nulls last offset 1 row fetch first 2 rows with ties for update"},
    {STATEMENT_SELECT,
     "with mutually recursive (return at recursion limit 5) r (a int) as (select 1) table r"},
    {STATEMENT_INSERT,
     "with q as (select 1) insert into t as x (a) overriding system value select * from q on "
     "conflict (a) where b do update set (a, b) = (1, default) returning *"},
    {STATEMENT_SELECT, "with recursive as (select all from t) table recursive"},
    {STATEMENT_INSERT, "insert into t default values"},
    {STATEMENT_UPDATE, "update t set set = 1, (a, b) = (select 1, 2) from u where true"},
    {STATEMENT_DELETE, "delete from only t x using u returning a b"},
    {STATEMENT_TRUNCATE, "truncate table a, b restart identity cascade"},
    {STATEMENT_COPY,
     "copy (subscribe v with (progress, snapshot false) as of 1 up to 2) to stdout"},
    {STATEMENT_COPY, "copy t (a) from stdin with csv header null as '' force not null a, b"},
    {STATEMENT_COPY, "copy t to stdout (format binary, header true, force_quote *, null '')"},
    {STATEMENT_SUBSCRIBE,
     "subscribe to (select 1) envelope upsert (key (a)) within timestamp order by a up to 5"},
    {STATEMENT_CREATE_CONNECTION, "create connection r to confluent schema registry (url 'u', "
                                  "password secret s.p) with (validate = false)"},
    {STATEMENT_CREATE_SOURCE, "create source s in cluster c from kafka connection k (topic 't') "
                              "format csv with 2 columns delimited by ';' with (on error stop)"},
    {STATEMENT_CREATE_TABLE,
     "create temp table if not exists if (a int generated by default as identity (start with 2 "
     "increment by -1), key text not null default 'x' collate \"C\" unique, constraint c check (a "
     "> 0), primary key (a))"},
    {STATEMENT_CREATE_TABLE_AS, "create table t (a) as select 1::time with no data"},
    {STATEMENT_CREATE_MATERIALIZED_VIEW, "create or replace materialized view v with (time zone = "
                                         "'UTC', retain history for '1h') as (select 1)"},
    {STATEMENT_CREATE_INDEX,
     "create unique index on t using btree (a desc, lower(b)) nulls not distinct where a > 0"},
    {STATEMENT_CREATE_INDEX, "create default index on v"},
    {STATEMENT_CREATE_FUNCTION, "create function f(int, year double precision = 1) returns table "
                                "(a int) as $$select 1$$ language sql stable"},
    {STATEMENT_CREATE_FUNCTION, "create function f(a int) returns int strict return a + $1"},
    {STATEMENT_ALTER_TABLE, "alter table t add if not exists a int default 1"},
    {STATEMENT_ALTER_SECRET, "alter secret if exists s as 'x'"},
    {STATEMENT_ALTER_CONNECTION, "alter connection k set (broker 'h:1'), drop (ssl key)"},
    {STATEMENT_SET_SOURCE_OPTIONS, "alter source s set (on error = stop)"},
    {STATEMENT_ALTER_SOURCE, "alter source s skip"},
    {STATEMENT_DROP, "drop function if exists f(int), g cascade"},
    {STATEMENT_EXPLAIN, "explain analyze materialized view v"},
    {STATEMENT_EXPLAIN, "explain (analyze, costs off) (select 1)"},
    {STATEMENT_SHOW_OBJECTS, "show materialized views from s like 'a%'"},
    {STATEMENT_SHOW_COLUMNS, "show columns from s.t"},
    {STATEMENT_SHOW, "show transaction isolation level"},
    {STATEMENT_SET, "set local search_path to a, 'b'"},
    {STATEMENT_SET, "set session time zone -8"},
    {STATEMENT_SET_TRANSACTION, "set session characteristics as transaction read only"},
    {STATEMENT_BEGIN, "begin isolation level repeatable read, read write not deferrable"},
    {STATEMENT_ROLLBACK_TO, "rollback to savepoint a"},
    {STATEMENT_DECLARE, "declare c no scroll cursor without hold for subscribe v"},
    {STATEMENT_FETCH, "fetch all c with (timeout = '1s')"},
    {STATEMENT_MOVE, "move forward 2 in c"},
    {STATEMENT_PREPARE, "prepare q (int) as select $1"},
    {STATEMENT_DEALLOCATE, "deallocate prepare all"},
};

START_TEST(accepts_statements) {
    ck_assert_int_eq(parse_one(accepted[_i].text)->kind, accepted[_i].kind);
}

static const struct {
    const char *text, *sqlstate, *message;
    int position;
} rejected[] = {
    {"alter view v drop column w", "0A000", "this form of ALTER is not supported", 14},
    {"select a like b in (c)", "42601", "syntax error at or near \"in\"", 17},
    {"selec 1", "42601", "syntax error at or near \"selec\"", 1},
    {"select 1 +", "42601", "syntax error at end of input", 11},
    {"select a, FROM t", "42601", "syntax error at or near \"FROM\"", 11},
    {"select 1 < 2 < 3", "42601", "syntax error at or near \"<\"", 14},
    {"select 'a", "42601", "unterminated quoted string at or near \"'a\"", 8},
    {"select /* a", "42601", "unterminated /* comment at or near \"/* a\"", 8},
    {"select \"\"", "42601", "zero-length delimited identifier at or near \"\"\"\"", 8},
    {"select 1x", "42601", "trailing junk after numeric literal at or near \"1x\"", 8},
    {"select E'\\xff'", "22021", "invalid byte sequence for encoding \"UTF8\": 0xff", 0},
    {"select $0", "42P02", "there is no parameter $0", 8},
    {"(select 1 limit 1) limit 2", "42601", "multiple LIMIT clauses not allowed", 26},
    {"select f() over (rows unbounded following)", "42P20",
     "frame start cannot be UNBOUNDED FOLLOWING", 23},
    {"fetch absolute -3 from c", "0A000", "moving a cursor other than forward is not supported", 7},
    {"select 1; listen to_me", "0A000", "notification is not supported", 11},
    {"create table t (a int references u)", "0A000", "a foreign key is not supported", 23},
    {"copy t from '/f'", "0A000", "COPY with a file or program is not supported", 13},
    {"copy t to program 'p'", "0A000", "COPY with a file or program is not supported", 11},
    {"create table t (a int, exclude (a with =))", "0A000",
     "an exclusion constraint is not supported", 32},
    {"grant usage on all sequences in schema s to r", "0A000", "ALL SEQUENCES is not supported",
     20},
};

START_TEST(rejects_statements) {
    StatementList list;
    ck_assert(!parse_statements(&arena, rejected[_i].text, &list, &err));
    ck_assert_str_eq(err.message, rejected[_i].message);
    ck_assert_str_eq(err.sqlstate, rejected[_i].sqlstate);
    ck_assert_int_eq(err.position, rejected[_i].position);
}

START_TEST(keeps_text_ranges) {
    const char *text = "; create view v as /* a */ (select 1) -- b\n;; create table t (a int "
                       "default 1 + 2 not null check ( a > 0 )); explain  select $2";
    StatementList list;
    ck_assert(parse_statements(&arena, text, &list, &err));
    ck_assert_uint_eq(list.len, 3);
    const TableDef *table = &list.items[1]->table;
#define TEXT(range) text_range_copy(&arena, text, range)
    ck_assert_str_eq(TEXT(list.items[0]->range), "create view v as /* a */ (select 1)");
    ck_assert_str_eq(TEXT(list.items[0]->view.query_range), "(select 1)");
    ck_assert_str_eq(TEXT(table->columns.items[0].default_value.range), "1 + 2");
    ck_assert_str_eq(TEXT(table->constraints.items[0].check.range), "a > 0");
    ck_assert_str_eq(TEXT(list.items[2]->explain.statement->range), "select $2");
    ck_assert_int_eq(list.items[2]->param_count, 2);
}

START_TEST(reads_a_source) {
    const CreateSource *source =
        &parse_one(
             "create source s (id int primary key) from kafka connection k (topic 't', start "
             "offset (1, -2))"
             " key format text value format json include offset as o, header 'h' envelope upsert"
             " with (on error skip)")
             ->source;
    OptionValue value;
    ck_assert(option_named(&source->options.items[1], "start offset", &value));
    ck_assert_str_eq(value.items.items[1].text, "-2");
    ck_assert(!option_named(&source->with.items[0], "on", &value));
    ck_assert(option_named(&source->with.items[0], "on error", &value));
    ck_assert_str_eq(value.text, "skip");
    ck_assert_str_eq(source->table.constraints.items[0].columns.items[0], "id");
    ck_assert_int_eq(source->key_format.type, FORMAT_TYPE_TEXT);
    ck_assert_int_eq(source->includes.items[0].type, INCLUDE_TYPE_OFFSET);
    ck_assert_int_eq(source->envelope, ENVELOPE_TYPE_UPSERT);
}

START_TEST(nests_set_operations) {
    const AstQuery *query =
        parse_query(&arena, "select 1 except select 2 intersect all select 3 limit 1", &err);
    ck_assert(query && query->kind == AST_QUERY_EXCEPT && query->limit && !query->all);
    ck_assert(query->right->kind == AST_QUERY_INTERSECT && query->right->all &&
              !query->right->limit);
}

static const char *repeated(const char *first, const char *part, int count) {
    Buf text = {.arena = &arena};
    buf_str(&text, first);
    for (int i = 0; i < count; i++) buf_str(&text, part);
    return buf_cstr(&text);
}

START_TEST(bounds_depth) {
    static const char *const chains[][2] = {{"select ", "("},
                                            {"select 1", "+1"},
                                            {"select 1", " union select 1"},
                                            {"select from t", " cross join t"}};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        ck_assert(!parse_query(&arena, repeated(chains[i][0], chains[i][1], 20000), &err));
        ck_assert_str_eq(err.sqlstate, "54001");
    }
    ck_assert_uint_eq(parse_expression(&arena, repeated("a", " or a", 20000), &err)->args.len,
                      20001);
}

START_TEST(names_round_trip) {
    static const char *const names[][2] = {{"source", "source"},
                                           {"user", "\"user\""},
                                           {"time", "\"time\""},
                                           {"A\"b", "\"A\"\"b\""},
                                           {"1a", "\"1a\""}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(quote_identifier(&arena, names[i][0]), names[i][1]);
        ck_assert_str_eq(parse_expression(&arena, names[i][1], &err)->names.items[0], names[i][0]);
    }
    ck_assert_str_eq(parse_expression(&arena, repeated("", "é", 40), &err)->names.items[0],
                     repeated("", "é", 31));
}

/* Splices two statements at random bytes: the result parses or fails with a position inside it. */
START_TEST(survives_damage) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 2000; round++, arena_reset(&arena)) {
        const char *a = accepted[unit_random(&seed) % COUNT_OF(accepted)].text;
        const char *b = accepted[unit_random(&seed) % COUNT_OF(accepted)].text;
        int cut = (int)(unit_random(&seed) % strlen(a));
        const char *text =
            arena_printf(&arena, "%.*s%s", cut, a, b + unit_random(&seed) % strlen(b));
        StatementList list;
        err = (Error){0};
        if (parse_statements(&arena, text, &list, &err)) continue;
        ck_assert_msg(*err.message && err.position <= (int)strlen(text) + 1, "%s", text);
    }
}

const char *const unit_name = "parser";

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_loop_test(tests, builds_trees, 0, COUNT_OF(trees));
    tcase_add_loop_test(tests, accepts_statements, 0, COUNT_OF(accepted));
    tcase_add_loop_test(tests, rejects_statements, 0, COUNT_OF(rejected));
    tcase_add_test(tests, keeps_text_ranges);
    tcase_add_test(tests, reads_a_source);
    tcase_add_test(tests, nests_set_operations);
    tcase_add_test(tests, bounds_depth);
    tcase_add_test(tests, names_round_trip);
    tcase_add_loop_test(tests, survives_damage, 0, 4);
}
