// Statements that read and write rows or steer a session, and option lists.

input ::= START_STATEMENTS statements.
input ::= START_QUERY query(Q).     { p->query = Q; }
input ::= START_EXPRESSION expr(X). { p->expr = X; }
statements ::= statement_opt.
statements ::= statements SEMI statement_opt.
statement_opt ::= .
statement_opt ::= here(O) statement(S). { statement_add(p, statement_from(p, S, O)); }

%type statement {Statement *}
statement(A) ::= preparable(A).
%type preparable {Statement *}
preparable(A) ::= reading(A).
preparable(A) ::= with_opt(W) modify(S) returning(R). {
    A = S, A->modify.with = W, A->modify.returning = R;
}
%type reading {Statement *}
reading(A) ::= query(Q). { A = STATEMENT(SELECT, .select = Q); }
reading(A) ::= query(Q) AS_OF OF expr(X). { A = STATEMENT(SELECT, .select = Q, .as_of = X); }
reading(A) ::= subscribe(A).
%type with_opt {AstWith *}
with_opt(A) ::= . { A = NULL; }
with_opt(A) ::= with(A).
%type returning {AstTargetList}
returning(A) ::= .                     { CLEAR(A); }
returning(A) ::= RETURNING targets(L). { A = L; }

%type modify {Statement *}
modify(A) ::= INSERT INTO name(N) as_name(L) insert_rows(S) on_conflict(C). {
    A = S, A->name = N, A->modify.alias = L, A->modify.on_conflict = C;
}
modify(A) ::= UPDATE relation(N) modify_alias(L) SET assignments(S) from(F) where(W). {
    A = STATEMENT(UPDATE, .name = N, .modify = {.alias = L, .assignments = S, .from = F, .where = W});
}
modify(A) ::= DELETE FROM relation(N) modify_alias(L) using(F) where(W). {
    A = STATEMENT(DELETE, .name = N, .modify = {.alias = L, .from = F, .where = W});
}
%type modify_alias {const char *}
modify_alias(A) ::= as_name(A).
modify_alias(A) ::= ID(T). { A = T.text; }
%type using {AstFromList}
using(A) ::= .                    { CLEAR(A); }
using(A) ::= USING from_items(L). { A = L; }

%type insert_rows {Statement *}
insert_rows(A) ::= DEFAULT VALUES.                     { A = STATEMENT(INSERT); }
insert_rows(A) ::= insert_query(A).
insert_rows(A) ::= LP column_names(L) RP insert_query(S). { A = S; A->modify.columns = L; }
%type insert_query {Statement *}
insert_query(A) ::= query(Q). { A = STATEMENT(INSERT, .modify.query = Q); }
insert_query(A) ::= OVERRIDING word(T) VALUE query(Q). {
    A = STATEMENT(INSERT, .modify.query = Q);
    A->modify.overriding = CHOOSE(T, "system", "user") ? OVERRIDING_USER : OVERRIDING_SYSTEM;
}
%type column_names {ColumnNameList}
column_names(A) ::= ID(T).                       { FIRST(A, {T.text, T.offset}); }
column_names(A) ::= column_names(A) COMMA ID(T). { PUSH(A, {T.text, T.offset}); }

%type on_conflict {OnConflict *}
on_conflict(A) ::= . { A = NULL; }
on_conflict(A) ::= ON(T) CONFLICT conflict_target(C) DO NOTHING. { A = C; A->offset = T.offset; }
on_conflict(A) ::= ON(T) CONFLICT conflict_target(C) DO UPDATE SET assignments(L) where(W). {
    A = C, A->offset = T.offset, A->assignments = L, A->where = W;
}
%type conflict_target {OnConflict *}
conflict_target(A) ::= .                             { A = NEW(OnConflict, .constraint = NULL); }
conflict_target(A) ::= ON CONSTRAINT ID(T).          { A = NEW(OnConflict, .constraint = T.text); }
conflict_target(A) ::= LP index_keys(L) RP where(W). {
    A = NEW(OnConflict, .keys = L, .keys_where = W);
}

%type assignments {AssignmentList}
assignments(A) ::= assignment(S).                      { CLEAR(A); assignments_add(p, &A, S); }
assignments(A) ::= assignments(A) COMMA assignment(S). { assignments_add(p, &A, S); }
%type assignment {SetClause}
assignment(A) ::= ID(T) EQ expr(X). {
    A = (SetClause){.value = X};
    PUSH(A.columns, {T.text, T.offset});
}
assignment(A) ::= LP column_names(L) RP EQ expr(X). { A = (SetClause){L, X, true}; }

statement(A) ::= TRUNCATE table_word relations(L) restart(R) cascade(C). {
    A = STATEMENT(TRUNCATE, .truncate = {L, R, C});
}
table_word ::= .
table_word ::= TABLE.
%type relations {AstNameList}
relations(A) ::= relation(N).                    { FIRST(A, N); }
relations(A) ::= relations(A) COMMA relation(N). { PUSH(A, N); }
%type restart {bool}
restart(A) ::= .                  { A = false; }
restart(A) ::= CONTINUE IDENTITY. { A = false; }
restart(A) ::= RESTART IDENTITY.  { A = true; }

statement(A) ::= LOCK table_word relations(L) lock_mode(M). { A = STATEMENT(LOCK, .lock = {L, M}); }
%type lock_mode {bool}
lock_mode(A) ::= .                      { A = false; }
lock_mode(A) ::= IN lock_words(W) MODE. { A = lock_is_access_share(p, W); }
lock_words(A) ::= ID|SHARE|ROW|UPDATE(T).               { A = T; }
lock_words(A) ::= lock_words(A) ID|SHARE|ROW|UPDATE(T). { A = token_join(p, A, T); }

statement(A) ::= VACUUM|ANALYZE(T) maintain_options maintained(L). {
    A = STATEMENT(MAINTAIN, .maintain = {L, T.kind == TK_VACUUM});
}
maintain_options ::= .
maintain_options ::= maintain_options FULL|FREEZE|VERBOSE|ANALYZE.
maintain_options ::= maintain_options LP maintain_words RP.
maintain_words ::= word.
maintain_words ::= maintain_words word.
maintain_words ::= maintain_words COMMA|INTEGER.
%type maintained {AstNameList}
maintained(A) ::= . { CLEAR(A); }
maintained(A) ::= relations(A).

%type subscribe {Statement *}
subscribe(A) ::= SUBSCRIBE to_word name(N).        { A = STATEMENT(SUBSCRIBE, .name = N); }
subscribe(A) ::= SUBSCRIBE to_word paren_query(Q). {
    A = STATEMENT(SUBSCRIBE, .subscribe.query = Q);
}
subscribe(A) ::= subscribe(A) ENVELOPE(T) ID(E) LP KEY LP column_names(L) RP RP. {
    check_once(p, A->subscribe.key.len, T);
    A->subscribe.key = L;
    A->subscribe.envelope = ENVELOPE_TYPE_UPSERT + CHOOSE(E, "upsert", "debezium");
}
subscribe(A) ::= subscribe(A) WITHIN_TIMESTAMP(T) ID order(O). {
    check_once(p, A->subscribe.order.len, T);
    A->subscribe.order = O;
}
subscribe(A) ::= subscribe(A) WITH(T) options(L). {
    check_once(p, A->subscribe.with.len, T);
    A->subscribe.with = L;
}
subscribe(A) ::= subscribe(A) AS_OF(T) OF expr(X). {
    check_once(p, A->subscribe.as_of, T);
    A->subscribe.as_of = X;
}
subscribe(A) ::= subscribe(A) UP(T) TO expr(X). {
    check_once(p, A->subscribe.up_to, T);
    A->subscribe.up_to = X;
}
to_word ::= .
to_word ::= TO.

statement(A) ::= COPY name(N) copy_columns(C) FROM|TO(T) copy_client copy_options(L) where(W). {
    A = STATEMENT(COPY, .name = N, .copy = {NULL, C, T.kind == TK_FROM, L, W});
    if (W && !A->copy.from) parser_reject(p, W->offset, "WHERE clause not allowed with COPY TO");
}
statement(A) ::= COPY LP nested(S) RP TO copy_client copy_options(L). {
    A = STATEMENT(COPY, .copy = {.statement = S, .options = L});
}
%type nested {Statement *}
nested(A) ::= here(O) preparable(S). { A = statement_from(p, S, O); }
%type copy_columns {ColumnNameList}
copy_columns(A) ::= .                      { CLEAR(A); }
copy_columns(A) ::= LP column_names(L) RP. { A = L; }
copy_client ::= STDIN|STDOUT.
copy_client ::= copy_file(O). {
    parser_refuse(p, O, "COPY with a file or program", "Use STDIN or STDOUT, or psql's \\copy.");
}
%type copy_file {int}
copy_file(A) ::= STRING(T).         { A = T.offset; }
copy_file(A) ::= PROGRAM(T) STRING. { A = T.offset; }
%type copy_options {OptionList}
copy_options(A) ::= with_word LP utility_options(L) RP. { A = L; }
copy_options(A) ::= with_word old_copy_options(L).      { A = L; }
with_word ::= .
with_word ::= WITH.
%type old_copy_options {OptionList}
old_copy_options(A) ::= .                                       { CLEAR(A); }
old_copy_options(A) ::= old_copy_options(A) old_copy_option(O). { PUSH(A, O); }
%type old_copy_option {Option}
old_copy_option(A) ::= BINARY|CSV(T).    { A = (Option){"format", value_word(T), T.offset}; }
old_copy_option(A) ::= HEADER|FREEZE(T). { A = option_flag(T); }
old_copy_option(A) ::= DELIMITER|NULL|QUOTE|ESCAPE|ENCODING(T) as_word literal(V). {
    A = (Option){T.text, V, T.offset};
}
old_copy_option(A) ::= FORCE(T) QUOTE STAR(S). {
    A = (Option){"force_quote", value_word(S), T.offset};
}
old_copy_option(A) ::= FORCE(T) QUOTE force_list(V). { A = (Option){"force_quote", V, T.offset}; }
old_copy_option(A) ::= FORCE(T) NULL force_list(V).     { A = (Option){"force_null", V, T.offset}; }
old_copy_option(A) ::= FORCE(T) NOT NULL force_list(V). {
    A = (Option){"force_not_null", V, T.offset};
}
%type force_list {OptionValue}
force_list(A) ::= ID(T). { A = value_list(T, (OptionValueList){0}); PUSH(A.items, value_word(T)); }
force_list(A) ::= force_list(A) COMMA ID(T). { PUSH(A.items, value_word(T)); }
as_word ::= .
as_word ::= AS.

// PostgreSQL's options for COPY and EXPLAIN: one word, then perhaps a value.
%type utility_options {OptionList}
utility_options(A) ::= utility_option(O).                          { FIRST(A, O); }
utility_options(A) ::= utility_options(A) COMMA utility_option(O). { PUSH(A, O); }
%type utility_option {Option}
utility_option(A) ::= ID|NULL|ANALYZE(T).                  { A = option_flag(T); }
utility_option(A) ::= ID|NULL|ANALYZE(T) equals value(V).  { A = option_flag(T); A.value = V; }
equals ::= .
equals ::= EQ.

// Freshet's options: any words, then perhaps a value.
%type with_options {OptionList}
with_options(A) ::= .                { CLEAR(A); }
with_options(A) ::= WITH options(L). { A = L; }
%type options {OptionList}
options(A) ::= LP RP.                { CLEAR(A); }
options(A) ::= LP option_list(L) RP. { A = L; }
%type option_list {OptionList}
option_list(A) ::= option(O).                      { FIRST(A, O); }
option_list(A) ::= option_list(A) COMMA option(O). { PUSH(A, O); }
%type option {Option}
option(A) ::= words(T).                   { A = option_flag(T); }
option(A) ::= words(T) unnamed_value(V).  { A = (Option){T.text, V, T.offset}; }
option(A) ::= words(T) EQ value(V).       { A = (Option){T.text, V, T.offset}; }
option(A) ::= words(T) part(V).           { A = (Option){T.text, V, T.offset}; }
option(A) ::= words(T) EQ part(V).        { A = (Option){T.text, V, T.offset}; }
option(A) ::= words(T) EQ FOR(F) literal(V). {
    A = (Option){token_join(p, T, F).text, V, T.offset};
}
%type part {OptionValue}
part(A) ::= literal(I) OF literal(N). {
    A = (OptionValue){.kind = OPTION_PART, .offset = I.offset};
    PUSH(A.items, I);
    PUSH(A.items, N);
}
words(A) ::= word(T).          { A = T; }
words(A) ::= words(A) word(T). { A = token_join(p, A, T); }
%type value {OptionValue}
value(A) ::= unnamed_value(A).
value(A) ::= setting_word(A).
value(A) ::= STAR|NULL|DEFAULT(T). { A = value_word(T); }
%type setting_word {OptionValue}
setting_word(A) ::= name(N).          { A = value_name(OPTION_NAME, N); }
setting_word(A) ::= TRUE|FALSE|ON(T). { A = value_word(T); }
%type unnamed_value {OptionValue}
unnamed_value(A) ::= literal(A).
unnamed_value(A) ::= SECRET name(N).           { A = value_name(OPTION_SECRET, N); }
unnamed_value(A) ::= LP(T) value_items(L) RP.  { A = value_list(T, L); }
unnamed_value(A) ::= LB(T) value_items(L) RB.  { A = value_list(T, L); }
%type value_items {OptionValueList}
value_items(A) ::= value(V).                      { FIRST(A, V); }
value_items(A) ::= value_items(A) COMMA value(V). { PUSH(A, V); }
%type literal {OptionValue}
literal(A) ::= STRING(T).               { A = value_text(OPTION_STRING, T.text, T); }
literal(A) ::= INTEGER|NUMBER(T).       { A = value_text(OPTION_NUMBER, T.text, T); }
literal(A) ::= PLUS(S) INTEGER|NUMBER(T). { A = value_text(OPTION_NUMBER, T.text, S); }
literal(A) ::= MINUS(S) INTEGER|NUMBER(T). {
    A = value_text(OPTION_NUMBER, arena_printf(p->arena, "-%s", T.text), S);
}

statement(A) ::= EXPLAIN(T) explained(S).       { A = explain_new(p, (OptionList){0}, T.end, S); }
statement(A) ::= EXPLAIN LP utility_options(L) RP(T) explained(S). {
    A = explain_new(p, L, T.end, S);
}
statement(A) ::= EXPLAIN explain_flags(L) here(O) explained(S). {
    A = explain_new(p, L, O, S);
}
%type explain_flags {OptionList}
explain_flags(A) ::= ANALYZE|VERBOSE(T).                  { FIRST(A, option_flag(T)); }
explain_flags(A) ::= explain_flags(A) ANALYZE|VERBOSE(T). { PUSH(A, option_flag(T)); }
%type explained {Statement *}
explained(A) ::= preparable(A).
explained(A) ::= execute(A).
explained(A) ::= VIEW name(N).              { A = STATEMENT(EXPLAIN, .name = N); }
explained(A) ::= MATERIALIZED VIEW name(N). { A = STATEMENT(EXPLAIN, .name = N); }

statement(A) ::= SHOW ALL.        { A = STATEMENT(SHOW); }
statement(A) ::= SHOW setting(N). { A = show_new(p, N, NULL, NULL); }
statement(A) ::= SHOW setting(N) LIKE STRING(L). { A = show_new(p, N, NULL, L.text); }
statement(A) ::= SHOW setting(N) show_scope(S).  { A = show_new(p, N, &S, NULL); }
statement(A) ::= SHOW setting(N) show_scope(S) LIKE STRING(L). { A = show_new(p, N, &S, L.text); }
statement(A) ::= SHOW CREATE object_type(K) name(N). {
    A = STATEMENT(SHOW_CREATE, .name = N, .show.type = K);
}
%type show_scope {AstName}
show_scope(A) ::= FROM|IN|ON name(N). { A = N; }
%type setting {AstName}
setting(A) ::= path(P).                        { A = path_dotted(p, P); }
setting(A) ::= TIME(T) ZONE.                { A = name_at("timezone", T); }
setting(A) ::= TRANSACTION(T) ISOLATION LEVEL. { A = name_at("transaction_isolation", T); }
setting(A) ::= SESSION(T) AUTHORIZATION.       { A = name_at("session_authorization", T); }
setting(A) ::= MATERIALIZED(T) VIEWS.          { A = name_at("materialized views", T); }

statement(A) ::= RESET ALL.        { A = STATEMENT(RESET); }
statement(A) ::= RESET setting(N). { A = STATEMENT(RESET, .set.name = N.name); }
statement(A) ::= SET set(S).         { A = S; }
statement(A) ::= SET SESSION set(S). { A = S; }
statement(A) ::= SET LOCAL set(S).   { A = S; if (A->kind == STATEMENT_SET) A->set.local = true; }
%type set {Statement *}
set(A) ::= path(P) TO|EQ DEFAULT.           { A = set_new(p, path_dotted(p, P).name, NULL); }
set(A) ::= path(P) TO|EQ setting_values(L). {
    A = STATEMENT(SET, .set = {path_dotted(p, P).name, L});
}
set(A) ::= TIME ZONE DEFAULT|LOCAL.      { A = set_new(p, "timezone", NULL); }
set(A) ::= TIME ZONE setting_value(V).   { A = set_new(p, "timezone", &V); }
set(A) ::= SESSION AUTHORIZATION DEFAULT.   { A = set_new(p, "session_authorization", NULL); }
set(A) ::= SESSION AUTHORIZATION setting_value(V). { A = set_new(p, "session_authorization", &V); }
set(A) ::= ID(T) setting_value(V).          { A = set_short(p, T, V); }
set(A) ::= TRANSACTION modes(M).            { A = STATEMENT(SET_TRANSACTION, .transaction = M); }
set(A) ::= SESSION CHARACTERISTICS AS TRANSACTION modes(M). {
    A = STATEMENT(SET_TRANSACTION, .transaction = M);
    A->transaction.session = true;
}
%type setting_values {OptionValueList}
setting_values(A) ::= setting_value(V).                         { FIRST(A, V); }
setting_values(A) ::= setting_values(A) COMMA setting_value(V). { PUSH(A, V); }
%type setting_value {OptionValue}
setting_value(A) ::= literal(A).
setting_value(A) ::= ID|TRUE|FALSE|ON(T). { A = value_word(T); }
statement(A) ::= UNLISTEN ID|STAR. { A = STATEMENT(UNLISTEN); }
statement(A) ::= CHECKPOINT. { A = STATEMENT(CHECKPOINT); }
statement(A) ::= BACKUP.     { A = STATEMENT(BACKUP); }
statement(A) ::= DISCARD ALL|PLANS|SEQUENCES(T). { A = STATEMENT(DISCARD, .name = token_name(T)); }
statement(A) ::= DISCARD TEMP|TEMPORARY(T). { A = STATEMENT(DISCARD, .name = name_at("temp", T)); }

statement(A) ::= BEGIN work modes_opt(M). { A = STATEMENT(BEGIN, .transaction = M); }
statement(A) ::= START TRANSACTION modes_opt(M). {
    A = STATEMENT(BEGIN, .transaction = M);
    A->transaction.start = true;
}
statement(A) ::= COMMIT|END work chain(C). { A = STATEMENT(COMMIT, .transaction.chain = C); }
statement(A) ::= ABORT work chain(C).      { A = STATEMENT(ROLLBACK, .transaction.chain = C); }
statement(A) ::= ROLLBACK work chain(C).   { A = STATEMENT(ROLLBACK, .transaction.chain = C); }
statement(A) ::= ROLLBACK work TO savepoint(N). { A = STATEMENT(ROLLBACK_TO, .name = N); }
statement(A) ::= SAVEPOINT simple_name(N).      { A = STATEMENT(SAVEPOINT, .name = N); }
statement(A) ::= RELEASE savepoint(N).          { A = STATEMENT(RELEASE, .name = N); }
%type savepoint {AstName}
savepoint(A) ::= simple_name(A).
savepoint(A) ::= SAVEPOINT(T).             { A = token_name(T); }
savepoint(A) ::= SAVEPOINT simple_name(N). { A = N; }
work ::= .
work ::= WORK|TRANSACTION.
%type chain {bool}
chain(A) ::= .             { A = false; }
chain(A) ::= AND NO CHAIN. { A = false; }
chain(A) ::= AND CHAIN.    { A = true; }
%type modes_opt {TransactionControl}
modes_opt(A) ::= . { CLEAR(A); }
modes_opt(A) ::= modes(A).
%type modes {TransactionControl}
modes(A) ::= mode(A).
modes(A) ::= modes(A) mode(M).       { modes_merge(&A, M); }
modes(A) ::= modes(A) COMMA mode(M). { modes_merge(&A, M); }
%type mode {TransactionControl}
mode(A) ::= ISOLATION LEVEL isolation(L). { A = (TransactionControl){.isolation = L}; }
mode(A) ::= READ ONLY. { A = (TransactionControl){.access = ACCESS_MODE_READ_ONLY}; }
mode(A) ::= READ WRITE. { A = (TransactionControl){.access = ACCESS_MODE_READ_WRITE}; }
mode(A) ::= not DEFERRABLE.               { CLEAR(A); }
%type isolation {IsolationMode}
isolation(A) ::= READ UNCOMMITTED. { A = ISOLATION_MODE_READ_UNCOMMITTED; }
isolation(A) ::= READ COMMITTED.   { A = ISOLATION_MODE_READ_COMMITTED; }
isolation(A) ::= REPEATABLE READ.  { A = ISOLATION_MODE_REPEATABLE_READ; }
isolation(A) ::= SERIALIZABLE.     { A = ISOLATION_MODE_SERIALIZABLE; }

statement(A) ::= DECLARE simple_name(N) cursor_flags(D) CURSOR hold(H) FOR here(O) reading(S). {
    D.hold = H, D.statement = statement_from(p, S, O);
    A = STATEMENT(DECLARE, .name = N, .declare = D);
}
%type cursor_flags {Declare}
cursor_flags(A) ::= .                       { CLEAR(A); }
cursor_flags(A) ::= cursor_flags(A) BINARY. { A.binary = true; }
cursor_flags(A) ::= cursor_flags(A) SCROLL. { A.scroll = true; }
cursor_flags(A) ::= cursor_flags(A) NO SCROLL.
cursor_flags(A) ::= cursor_flags(A) INSENSITIVE|ASENSITIVE.
%type hold {bool}
hold(A) ::= .             { A = false; }
hold(A) ::= WITHOUT HOLD. { A = false; }
hold(A) ::= WITH HOLD.    { A = true; }
statement(A) ::= FETCH|MOVE(T) direction(F) from_word simple_name(N) with_options(L). {
    F.with = L;
    A = NEW(Statement, T.kind == TK_MOVE ? STATEMENT_MOVE : STATEMENT_FETCH, .name = N, .fetch = F);
}
%type direction {Fetch}
direction(A) ::= NEXT.              { A = (Fetch){.count = 1, .has_count = true}; }
direction(A) ::= FORWARD amount(F). { A = F; }
direction(A) ::= amount(A).
%type amount {Fetch}
amount(A) ::= .         { A = (Fetch){.count = 1}; }
amount(A) ::= count(N). { A = (Fetch){.count = N, .has_count = true}; }
amount(A) ::= ALL.      { A = (Fetch){.count = INT64_MAX, .all = true}; }
direction(A) ::= BACKWARD|PRIOR|FIRST|LAST|ABSOLUTE|RELATIVE|MINUS(T) any_amount. {
    CLEAR(A);
    parser_refuse(p, T.offset, "moving a cursor other than forward", "Use NEXT, FORWARD, ALL or a count.");
}
any_amount ::= amount.
any_amount ::= MINUS count.
from_word ::= .
from_word ::= FROM|IN.
statement(A) ::= CLOSE name_or_all(N). { A = STATEMENT(CLOSE, .name = N); }
%type name_or_all {AstName}
name_or_all(A) ::= simple_name(A).
name_or_all(A) ::= ALL. { CLEAR(A); }

statement(A) ::= PREPARE simple_name(N) AS nested(S). {
    A = STATEMENT(PREPARE, .name = N, .prepare.statement = S);
}
statement(A) ::= PREPARE simple_name(N) LP types(L) RP AS nested(S). {
    A = STATEMENT(PREPARE, .name = N, .prepare = {L, S});
}
%type types {AstTypeList}
types(A) ::= type(Y).                { FIRST(A, Y); }
types(A) ::= types(A) COMMA type(Y). { PUSH(A, Y); }
statement(A) ::= execute(A).
%type execute {Statement *}
execute(A) ::= EXECUTE simple_name(N) modifiers(L). {
    A = STATEMENT(EXECUTE, .name = N, .arguments = L);
}
statement(A) ::= DEALLOCATE name_or_all(N).         { A = STATEMENT(DEALLOCATE, .name = N); }
statement(A) ::= DEALLOCATE PREPARE name_or_all(N). { A = STATEMENT(DEALLOCATE, .name = N); }
