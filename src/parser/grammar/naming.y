// Renaming and moving objects, and commenting on them.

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
statement(A) ::= ALTER INDEX if_exists(E) name(N) new_name_or_schema(R). {
    A = rename_new(p, OBJECT_TYPE_INDEX, E, N, R);
}
statement(A) ::= ALTER SCHEMA if_exists(E) name(N) RENAME TO ID(T). {
    A = rename_new(p, OBJECT_TYPE_SCHEMA, E, N, (Rename){.to = T.text});
}
statement(A) ::= ALTER SCHEMA if_exists(E) name(N) ID(S) WITH|WITH_LA ID(T). {
    CHOOSE(S, "swap");
    A = rename_new(p, OBJECT_TYPE_SCHEMA, E, N, (Rename){.swap_with = T.text});
}
statement(A) ::= ALTER SINK if_exists(E) name(N) new_name_or_schema(R). {
    A = rename_new(p, OBJECT_TYPE_SINK, E, N, R);
}
statement(A) ::= ALTER CONNECTION if_exists(E) name(N) new_name_or_schema(R). {
    A = rename_new(p, OBJECT_TYPE_CONNECTION, E, N, R);
}
statement(A) ::= ALTER SECRET if_exists(E) name(N) new_name_or_schema(R). {
    A = rename_new(p, OBJECT_TYPE_SECRET, E, N, R);
}
statement(A) ::= ALTER SEQUENCE if_exists(E) name(N) new_name_or_schema(R). {
    A = rename_new(p, OBJECT_TYPE_SEQUENCE, E, N, R);
}
statement(A) ::= ALTER FUNCTION if_exists(E) drop_target(X) new_name_or_schema(R). {
    R.target = X;
    A = rename_new(p, OBJECT_TYPE_FUNCTION, E, X.name, R);
}
%type new_name_or_schema {Rename}
new_name_or_schema(A) ::= RENAME TO ID(T).  { A = (Rename){.to = T.text}; }
new_name_or_schema(A) ::= SET SCHEMA ID(T). { A = (Rename){.schema = T.text}; }
%type renaming {Rename}
renaming(A) ::= new_name_or_schema(A).
renaming(A) ::= RENAME column_word ID(C) TO ID(T). { A = (Rename){.column = C.text, .to = T.text}; }

statement(A) ::= COMMENT ON object_type(K) drop_target(X) IS comment_text(T). {
    A = STATEMENT(COMMENT, .comment = {K, X, NULL, T});
}
statement(A) ::= COMMENT ON COLUMN path(P) IS comment_text(T). { A = column_comment(p, P, T); }
%type comment_text {const char *}
comment_text(A) ::= NULL.      { A = NULL; }
comment_text(A) ::= STRING(T). { A = *T.text ? T.text : NULL; }
