// Queries and windows.

// A parenthesised query stays one for as long as it can, so ((SELECT 1)) has a single reading.
%type query {AstQuery *}
query(A) ::= bare_query(A).
query(A) ::= paren_query(A).
%type paren_query {AstQuery *}
paren_query(A) ::= LP(T) bare_query(Q) RP.  { A = Q; p->query_paren = T.offset; }
paren_query(A) ::= LP(T) paren_query(Q) RP. { A = Q; p->query_paren = T.offset; }
%type bare_query {AstQuery *}
bare_query(A) ::= query_body(A).
bare_query(A) ::= operand(Q) tail(T).         { A = query_finish(p, Q, NULL, T); }
bare_query(A) ::= with(W) operand(Q).         { A = query_finish(p, Q, W, &(QueryTail){0}); }
bare_query(A) ::= with(W) operand(Q) tail(T). { A = query_finish(p, Q, W, T); }
%type operand {AstQuery *}
operand(A) ::= query_body(A).
operand(A) ::= paren_query(A).

%type query_body {AstQuery *}
query_body(A) ::= select(A) from(F) where(W) group(G) having(H) windows(L). {
    A->from = F, A->where = W, A->having = H, A->windows = L;
    A->group_by = G.items, A->group_distinct = G.distinct;
    query_measure(p, A);
}
query_body(A) ::= values(A).             { query_measure(p, A); }
query_body(A) ::= TABLE(T) relation(N).  { A = query_table(p, T.offset, N); }
query_body(A) ::= operand(L) UNION|EXCEPT(T) all(K) operand(R). {
    A = query_combine(p, T, K, L, R);
}
query_body(A) ::= operand(L) INTERSECT(T) all(K) operand(R). { A = query_combine(p, T, K, L, R); }
%type all {bool}
all(A) ::= .         { A = false; }
all(A) ::= DISTINCT. { A = false; }
all(A) ::= ALL.      { A = true; }

%type values {AstQuery *}
values(A) ::= VALUES_LP(T) LP exprs(L) RP. {
    A = NEW(AstQuery, .kind = AST_QUERY_VALUES, .offset = T.offset);
    PUSH(A->rows, L);
}
values(A) ::= values(A) COMMA LP exprs(L) RP. { PUSH(A->rows, L); }

%type select {AstQuery *}
select(A) ::= SELECT(T) ALL. { A = NEW(AstQuery, .offset = T.offset); }
select(A) ::= SELECT(T).     { A = NEW(AstQuery, .offset = T.offset); }
select(A) ::= SELECT(T) targets(L).     { A = NEW(AstQuery, .offset = T.offset, .targets = L); }
select(A) ::= SELECT(T) ALL targets(L). { A = NEW(AstQuery, .offset = T.offset, .targets = L); }
select(A) ::= SELECT(T) DISTINCT distinct_on(D) targets(L). {
    A = NEW(AstQuery, .offset = T.offset, .distinct = true, .distinct_on = D, .targets = L);
}
%type distinct_on {AstList}
distinct_on(A) ::= .                  { CLEAR(A); }
distinct_on(A) ::= ON LP exprs(L) RP. { A = L; }
%type targets {AstTargetList}
targets(A) ::= target(X).                  { FIRST(A, X); }
targets(A) ::= targets(A) COMMA target(X). { PUSH(A, X); }
%type target {AstTarget}
target(A) ::= STAR(T).               { A = (AstTarget){ast_new(p, AST_STAR, T.offset), NULL}; }
target(A) ::= expr(X).               { A = target_unnamed(p, X); }
target(A) ::= expr(X) AS word(T).    { A = (AstTarget){X, T.text}; }
target(A) ::= expr(X) bare_label(T). { A = (AstTarget){X, T.text}; }

%type where {Ast *}
where(A) ::= .              { A = NULL; }
where(A) ::= WHERE expr(X). { A = X; }
%type having {Ast *}
having(A) ::= .               { A = NULL; }
having(A) ::= HAVING expr(X). { A = X; }
%type group {GroupClause}
group(A) ::= .                                    { CLEAR(A); }
group(A) ::= GROUP BY distinct(D) group_items(L). { A = (GroupClause){L, D}; }
%type group_items {AstList}
group_items(A) ::= group_item(X).                      { FIRST(A, X); }
group_items(A) ::= group_items(A) COMMA group_item(X). { PUSH(A, X); }
%type group_item {Ast *}
group_item(A) ::= expr(A).
group_item(A) ::= LP(T) RP.                 { A = ast_new(p, AST_ROW, T.offset); }
group_item(A) ::= ROLLUP(T) LP exprs(L) RP. { A = ast_list(p, AST_ROLLUP, T.offset, L); }
group_item(A) ::= CUBE(T) LP exprs(L) RP.   { A = ast_list(p, AST_CUBE, T.offset, L); }
group_item(A) ::= GROUPING(T) SETS LP group_items(L) RP. {
    A = ast_list(p, AST_GROUPING_SETS, T.offset, L);
}

%type tail {QueryTail *}
tail(A) ::= order(O).                { A = NEW(QueryTail, .order = O); }
tail(A) ::= order(O) limit_locks(T). { A = T; A->order = O; }
tail(A) ::= limit_locks(A).
%type limit_locks {QueryTail *}
limit_locks(A) ::= limits(A).
limit_locks(A) ::= locks(L).           { A = NEW(QueryTail, .locking = true, .locked = L); }
limit_locks(A) ::= limits(A) locks(L). { A->locking = true; A->locked = L; }
limit_locks(A) ::= locks(L) limits(T). { A = T; A->locking = true; A->locked = L; }
%type limits {QueryTail *}
limits(A) ::= limit(A).
limits(A) ::= offset(X).          { A = NEW(QueryTail, .skip = X); }
limits(A) ::= limit(A) offset(X). { A->skip = X; }
limits(A) ::= offset(X) limit(T). { A = T; A->skip = X; }
%type limit {QueryTail *}
limit(A) ::= LIMIT expr(X). { A = NEW(QueryTail, .limit = X); }
limit(A) ::= LIMIT ALL(T).  { A = NEW(QueryTail, .limit = ast_new(p, AST_NULL, T.offset)); }
limit(A) ::= FETCH FIRST|NEXT fetch_count(X) ROW|ROWS ties(K). {
    A = NEW(QueryTail, .limit = X, .with_ties = K);
}
%type fetch_count {Ast *}
fetch_count(A) ::= .                         { A = ast_number(p, "1", p->token.offset); }
fetch_count(A) ::= PLUS|MINUS(T) primary(X). { A = ast_signed(p, T, X); }
fetch_count(A) ::= primary(A).
%type ties {bool}
ties(A) ::= ONLY.      { A = false; }
ties(A) ::= WITH TIES. { A = true; }
%type offset {Ast *}
offset(A) ::= OFFSET expr(X).          { A = X; }
offset(A) ::= OFFSET expr(X) ROW|ROWS. { A = X; }
%type locks {StringList}
locks(A) ::= lock(A).
locks(A) ::= locks(A) lock(L). { for (size_t i = 0; i < L.len; i++) PUSH(A, L.items[i]); }
%type lock {StringList}
lock(A) ::= FOR lock_strength lock_targets(L) lock_wait. { A = L; }
lock_strength ::= UPDATE|SHARE.
lock_strength ::= NO KEY UPDATE.
lock_strength ::= KEY SHARE.
%type lock_targets {StringList}
lock_targets(A) ::= .                  { CLEAR(A); }
lock_targets(A) ::= OF identifiers(L). { A = L; }
lock_wait ::= .
lock_wait ::= NOWAIT(T).      { parser_refuse(p, T.offset, "NOWAIT", TABLE_LOCK_HINT); }
lock_wait ::= SKIP(T) LOCKED. { parser_refuse(p, T.offset, "SKIP LOCKED", TABLE_LOCK_HINT); }

%type order_opt {AstSortList}
order_opt(A) ::= . { CLEAR(A); }
order_opt(A) ::= order(A).
%type order {AstSortList}
order(A) ::= ORDER BY sort(S).       { FIRST(A, S); }
order(A) ::= order(A) COMMA sort(S). { PUSH(A, S); }
%type sort {AstSort}
sort(A) ::= expr(X) descending(D) nulls(N).          { A = (AstSort){X, D, N}; }
sort(A) ::= expr(X) USING any_operator(O) nulls(N).  { A = (AstSort){X, sort_descends(p, O), N}; }
%type descending {bool}
descending(A) ::= .     { A = false; }
descending(A) ::= ASC.  { A = false; }
descending(A) ::= DESC. { A = true; }
%type nulls {AstNulls}
nulls(A) ::= .            { A = AST_NULLS_DEFAULT; }
nulls(A) ::= NULLS FIRST. { A = AST_NULLS_FIRST; }
nulls(A) ::= NULLS LAST.  { A = AST_NULLS_LAST; }

%type with {AstWith *}
with(A) ::= with_head(A) cte(C).        { with_add(p, A, C); }
with(A) ::= with(A) COMMA cte(C).       { with_add(p, A, C); }
%type with_head {AstWith *}
with_head(A) ::= WITH(T).            { A = NEW(AstWith, .offset = T.offset); }
with_head(A) ::= WITH_LA(T).         { A = NEW(AstWith, .offset = T.offset); }
with_head(A) ::= WITH(T) RECURSIVE.  { A = NEW(AstWith, .offset = T.offset, .recursive = true); }
with_head(A) ::= mutually(A).
with_head(A) ::= mutually(A) LP option(O) RP. { with_limit(p, A, O); }
%type mutually {AstWith *}
mutually(A) ::= WITH(T) MUTUALLY RECURSIVE. {
    A = NEW(AstWith, .offset = T.offset, .mutually_recursive = true);
}
%type cte {AstCte}
cte(A) ::= ID(T) columns_opt(L) AS materialize(M) LP query(Q) RP. {
    A = (AstCte){T.text, L, M, Q, T.offset};
}
%type materialize {AstMaterialize}
materialize(A) ::= .                 { A = AST_MATERIALIZE_DEFAULT; }
materialize(A) ::= MATERIALIZED.     { A = AST_MATERIALIZE_ALWAYS; }
materialize(A) ::= NOT MATERIALIZED. { A = AST_MATERIALIZE_NEVER; }

// Either every column has a type or none has.
%type columns_opt {AstColumnList}
columns_opt(A) ::= .                         { CLEAR(A); }
columns_opt(A) ::= LP untyped_columns(L) RP. { A = L; }
columns_opt(A) ::= LP typed_columns(L) RP.   { A = L; }
%type untyped_columns {AstColumnList}
untyped_columns(A) ::= ID(T).                          { FIRST(A, {T.text, NULL, T.offset}); }
untyped_columns(A) ::= untyped_columns(A) COMMA ID(T). { PUSH(A, {T.text, NULL, T.offset}); }
%type typed_columns {AstColumnList}
typed_columns(A) ::= ID(T) type(Y).                        { FIRST(A, {T.text, Y, T.offset}); }
typed_columns(A) ::= typed_columns(A) COMMA ID(T) type(Y). { PUSH(A, {T.text, Y, T.offset}); }

%type from {AstFromList}
from(A) ::= .                   { CLEAR(A); }
from(A) ::= FROM from_items(L). { A = L; }
%type from_items {AstFromList}
from_items(A) ::= from_item(F).                     { FIRST(A, F); }
from_items(A) ::= from_items(A) COMMA from_item(F). { PUSH(A, F); }
%type from_item {AstFrom *}
from_item(A) ::= table(A).
from_item(A) ::= join(A).

// Nothing inherits, so ONLY and * change nothing.
%type relation {AstName}
relation(A) ::= name(A).
relation(A) ::= name(A) STAR.
relation(A) ::= ONLY name(N).       { A = N; }
relation(A) ::= ONLY LP name(N) RP. { A = N; }

%type table {AstFrom *}
table(A) ::= named_table(A).
table(A) ::= aliased_table(A) proctime. { A->at_proctime = true; }
table(A) ::= relation(N) proctime alias_opt(L). { A = from_named(p, N, L); A->at_proctime = true; }
table(A) ::= time_window(F) alias_opt(L).             { A = from_alias(p, F, L); }
table(A) ::= TABLE LP time_window(F) RP alias_opt(L). { A = from_alias(p, F, L); }
table(A) ::= derived_table(A).
table(A) ::= LATERAL derived_table(F).  { A = F; A->lateral = true; }
table(A) ::= paren_join(F) alias(L).    { A = from_alias(p, F, L); }
%type named_table {AstFrom *}
named_table(A) ::= relation(N). { A = from_named(p, N, (Alias){0}); }
named_table(A) ::= aliased_table(A).
%type aliased_table {AstFrom *}
aliased_table(A) ::= relation(N) alias(L). { A = from_named(p, N, L); }
proctime ::= system_time ID LP RP.
system_time ::= FOR_SYSTEM_TIME(T) ID AS_OF OF. { check_proctime(p, T); }
%type time_window {AstFrom *}
time_window(A) ::= TIME_WINDOW(T) LP windowed(F) COMMA exprs(L) RP. {
    A = from_time_window(p, T, F, L);
}
%type windowed {AstFrom *}
windowed(A) ::= named_table(A).
windowed(A) ::= TABLE named_table(F).        { A = F; }
windowed(A) ::= paren_query(Q) alias_opt(L). { A = from_alias(p, from_query(p, Q), L); }
%type derived_table {AstFrom *}
derived_table(A) ::= paren_query(Q) alias_opt(L). { A = from_alias(p, from_query(p, Q), L); }
derived_table(A) ::= functions(F) alias_opt(L).   { A = from_calls_named(p, F, L); }
derived_table(A) ::= functions(F) AS LP typed_columns(L) RP. {
    A = from_alias(p, F, (Alias){NULL, L});
}
%type alias_opt {Alias}
alias_opt(A) ::= . { CLEAR(A); }
alias_opt(A) ::= alias(A).
%type alias {Alias}
alias(A) ::= ID(T) columns_opt(L).    { A = (Alias){T.text, L}; }
alias(A) ::= AS ID(T) columns_opt(L). { A = (Alias){T.text, L}; }

%type functions {AstFrom *}
functions(A) ::= from_call(X) ordinality(O). {
    AstFromFunctionList one;
    FIRST(one, {.call = X});
    A = from_functions(p, X->offset, one, O);
}
functions(A) ::= ROWS_FROM(T) FROM LP from_calls(L) RP ordinality(O). {
    A = from_functions(p, T.offset, L, O);
}
%type from_call {Ast *}
from_call(A) ::= call(A).
from_call(A) ::= keyword_call(A).
%type from_calls {AstFromFunctionList}
from_calls(A) ::= from_call(X) call_columns(L).                     { FIRST(A, {X, L}); }
from_calls(A) ::= from_calls(A) COMMA from_call(X) call_columns(L). { PUSH(A, {X, L}); }
%type call_columns {AstColumnList}
call_columns(A) ::= .                          { CLEAR(A); }
call_columns(A) ::= AS LP typed_columns(L) RP. { A = L; }
%type ordinality {bool}
ordinality(A) ::= .                   { A = false; }
ordinality(A) ::= WITH_LA ORDINALITY. { A = true; }

%type paren_join {AstFrom *}
paren_join(A) ::= LP join(F) RP. { A = F; }
%type join {AstFrom *}
join(A) ::= paren_join(A).
join(A) ::= from_item(L) CROSS JOIN join_right(R). { A = from_join(p, AST_JOIN_INNER, L, R, NULL); }
join(A) ::= from_item(L) NATURAL join_kind(K) join_right(R). {
    A = from_join(p, K, L, R, NULL);
    A->natural = true;
}
join(A) ::= from_item(L) join_kind(K) from_item(R) ON expr(X). { A = from_join(p, K, L, R, X); }
join(A) ::= from_item(L) ASOF join_kind(K) from_item(R) ON expr(X). {
    A = from_join(p, K, L, R, X);
    A->asof = true;
}
join(A) ::= from_item(L) join_kind(K) from_item(R) USING LP identifiers(C) RP as_name(N). {
    A = from_join(p, K, L, R, NULL);
    A->using_columns = C, A->using_alias = N;
}
%type join_right {AstFrom *}
join_right(A) ::= table(A).
join_right(A) ::= paren_join(A).
%type as_name {const char *}
as_name(A) ::= .         { A = NULL; }
as_name(A) ::= AS ID(T). { A = T.text; }
%type join_kind {AstJoinKind}
join_kind(A) ::= JOIN.             { A = AST_JOIN_INNER; }
join_kind(A) ::= INNER JOIN.       { A = AST_JOIN_INNER; }
join_kind(A) ::= LEFT outer JOIN.  { A = AST_JOIN_LEFT; }
join_kind(A) ::= RIGHT outer JOIN. { A = AST_JOIN_RIGHT; }
join_kind(A) ::= FULL outer JOIN.  { A = AST_JOIN_FULL; }
outer ::= .
outer ::= OUTER.

%type windows {AstWindowList}
windows(A) ::= .                        { CLEAR(A); }
windows(A) ::= WINDOW named_windows(L). { A = L; }
%type named_windows {AstWindowList}
named_windows(A) ::= ID(T) AS window(W).                        { W->name = T.text; FIRST(A, W); }
named_windows(A) ::= named_windows(A) COMMA ID(T) AS window(W). { W->name = T.text; PUSH(A, W); }
%type window {AstWindow *}
window(A) ::= LP(T) identifier_opt(B) partition(L) order_opt(O) frame(F) RP. {
    A = NEW(AstWindow, .base = B, .partition = L, .order = O, .frame = F, .offset = T.offset);
}
%type identifier_opt {const char *}
identifier_opt(A) ::= .      { A = NULL; }
identifier_opt(A) ::= ID(T). { A = T.text; }
%type partition {AstList}
partition(A) ::= .                      { CLEAR(A); }
partition(A) ::= PARTITION BY exprs(L). { A = L; }
%type frame {AstFrame *}
frame(A) ::= . { A = NULL; }
frame(A) ::= frame_mode(M) bound(S) exclude(X). { A = frame_new(p, M, S, NULL, X); }
frame(A) ::= frame_mode(M) BETWEEN bound(S) AND bound(E) exclude(X). {
    A = frame_new(p, M, S, &E, X);
}
%type frame_mode {AstFrameMode}
frame_mode(A) ::= RANGE.  { A = AST_FRAME_RANGE; }
frame_mode(A) ::= ROWS.   { A = AST_FRAME_ROWS; }
frame_mode(A) ::= GROUPS. { A = AST_FRAME_GROUPS; }
%type bound {AstBound}
bound(A) ::= UNBOUNDED(T) PRECEDING. {
    A = (AstBound){AST_BOUND_UNBOUNDED_PRECEDING, NULL, T.offset};
}
bound(A) ::= UNBOUNDED(T) FOLLOWING. {
    A = (AstBound){AST_BOUND_UNBOUNDED_FOLLOWING, NULL, T.offset};
}
bound(A) ::= CURRENT(T) ROW.         { A = (AstBound){AST_BOUND_CURRENT_ROW, NULL, T.offset}; }
bound(A) ::= expr(X) PRECEDING.      { A = (AstBound){AST_BOUND_PRECEDING, X, X->offset}; }
bound(A) ::= expr(X) FOLLOWING.      { A = (AstBound){AST_BOUND_FOLLOWING, X, X->offset}; }
%type exclude {AstExclude}
exclude(A) ::= .                    { A = AST_EXCLUDE_NO_OTHERS; }
exclude(A) ::= EXCLUDE NO OTHERS.   { A = AST_EXCLUDE_NO_OTHERS; }
exclude(A) ::= EXCLUDE CURRENT ROW. { A = AST_EXCLUDE_CURRENT_ROW; }
exclude(A) ::= EXCLUDE GROUP.       { A = AST_EXCLUDE_GROUP; }
exclude(A) ::= EXCLUDE TIES.        { A = AST_EXCLUDE_TIES; }
