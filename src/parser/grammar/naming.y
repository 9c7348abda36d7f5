// Renaming objects, and commenting on them.

statement(A) ::= ALTER TABLE if_exists(E) relation(N) renaming(R). {
    A = rename_new(p, OBJECT_TYPE_TABLE, E, N, R);
}
statement(A) ::= ALTER VIEW if_exists(E) name(N) renaming(R). {
    A = rename_new(p, OBJECT_TYPE_VIEW, E, N, R);
}
statement(A) ::= ALTER MATERIALIZED VIEW if_exists(E) name(N) renaming(R). {
    A = rename_new(p, OBJECT_TYPE_MATERIALIZED_VIEW, E, N, R);
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) renaming(R). {
    A = rename_new(p, OBJECT_TYPE_SOURCE, E, N, R);
}
statement(A) ::= ALTER INDEX if_exists(E) name(N) RENAME TO ID(T). {
    A = rename_new(p, OBJECT_TYPE_INDEX, E, N, (Rename){.to = T.text});
}
statement(A) ::= ALTER SCHEMA if_exists(E) name(N) RENAME TO ID(T). {
    A = rename_new(p, OBJECT_TYPE_SCHEMA, E, N, (Rename){.to = T.text});
}
%type renaming {Rename}
renaming(A) ::= RENAME TO ID(T).                   { A = (Rename){.to = T.text}; }
renaming(A) ::= RENAME column_word ID(C) TO ID(T). { A = (Rename){.column = C.text, .to = T.text}; }

statement(A) ::= COMMENT ON object_type(K) drop_target(X) IS comment_text(T). {
    A = STATEMENT(COMMENT, .comment = {K, X, NULL, T});
}
statement(A) ::= COMMENT ON COLUMN path(P) IS comment_text(T). { A = column_comment(p, P, T); }
%type comment_text {const char *}
comment_text(A) ::= NULL.      { A = NULL; }
comment_text(A) ::= STRING(T). { A = *T.text ? T.text : NULL; }
