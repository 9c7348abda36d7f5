/* parser/keywords.c: which words are keywords.
 * Each table is sorted by word. */
#include "base/buf.h"
#include "parser/lexer.h"
#include "parser/parser.h"
#include "values/quote.h"

#include <stdlib.h>

typedef struct Keyword {
    const char *word;
    int token;
    const char *before; /* As for lexer_match. */
} Keyword;

/* clang-format off */
static const Keyword keywords[] = {
    {"abort", TK_ABORT}, {"absolute", TK_ABSOLUTE}, {"add", TK_ADD}, {"all", TK_ALL},
    {"alter", TK_ALTER}, {"always", TK_ALWAYS}, {"analyse", TK_ANALYZE}, {"analyze", TK_ANALYZE},
    {"and", TK_AND}, {"any", TK_ANY}, {"array", TK_ARRAY}, {"as", TK_AS}, {"asc", TK_ASC},
    {"asensitive", TK_ASENSITIVE}, {"asymmetric", TK_ASYMMETRIC},
    {"authorization", TK_AUTHORIZATION}, {"avro", TK_AVRO}, {"backup", TK_BACKUP},
    {"backward", TK_BACKWARD},
    {"begin", TK_BEGIN}, {"between", TK_BETWEEN}, {"binary", TK_BINARY}, {"both", TK_BOTH},
    {"by", TK_BY}, {"bytes", TK_BYTES}, {"cache", TK_CACHE}, {"called", TK_CALLED},
    {"cascade", TK_CASCADE}, {"case", TK_CASE}, {"cast", TK_CAST}, {"chain", TK_CHAIN},
    {"characteristics", TK_CHARACTERISTICS}, {"check", TK_CHECK}, {"checkpoint", TK_CHECKPOINT},
    {"close", TK_CLOSE}, {"cluster", TK_CLUSTER}, {"collate", TK_COLLATE}, {"column", TK_COLUMN},
    {"columns", TK_COLUMNS}, {"comment", TK_COMMENT}, {"commit", TK_COMMIT},
    {"committed", TK_COMMITTED}, {"concurrently", TK_CONCURRENTLY}, {"conflict", TK_CONFLICT},
    {"confluent", TK_CONFLUENT}, {"connection", TK_CONNECTION}, {"constraint", TK_CONSTRAINT},
    {"continue", TK_CONTINUE}, {"copy", TK_COPY}, {"cost", TK_COST}, {"create", TK_CREATE},
    {"cross", TK_CROSS}, {"csv", TK_CSV}, {"current_catalog", TK_SQL_VALUE},
    {"current_date", TK_SQL_VALUE}, {"current_role", TK_SQL_VALUE},
    {"current_schema", TK_SQL_VALUE}, {"current_time", TK_SQL_VALUE},
    {"current_timestamp", TK_SQL_VALUE}, {"current_user", TK_SQL_VALUE}, {"cursor", TK_CURSOR},
    {"cycle", TK_CYCLE}, {"data", TK_DATA}, {"day", TK_DAY}, {"deallocate", TK_DEALLOCATE},
    {"declare", TK_DECLARE}, {"default", TK_DEFAULT}, {"deferrable", TK_DEFERRABLE},
    {"delete", TK_DELETE}, {"delimited", TK_DELIMITED}, {"delimiter", TK_DELIMITER},
    {"desc", TK_DESC}, {"discard", TK_DISCARD}, {"distinct", TK_DISTINCT}, {"do", TK_DO},
    {"drop", TK_DROP}, {"else", TK_ELSE}, {"encoding", TK_ENCODING}, {"end", TK_END},
    {"envelope", TK_ENVELOPE}, {"escape", TK_ESCAPE}, {"except", TK_EXCEPT},
    {"exclude", TK_EXCLUDE}, {"execute", TK_EXECUTE}, {"exists", TK_EXISTS},
    {"explain", TK_EXPLAIN}, {"false", TK_FALSE}, {"fetch", TK_FETCH}, {"first", TK_FIRST},
    {"following", TK_FOLLOWING}, {"for", TK_FOR}, {"force", TK_FORCE}, {"foreign", TK_RESERVED},
    {"format", TK_FORMAT}, {"forward", TK_FORWARD}, {"freeze", TK_FREEZE}, {"from", TK_FROM},
    {"full", TK_FULL}, {"function", TK_FUNCTION}, {"generated", TK_GENERATED},
    {"global", TK_GLOBAL}, {"grant", TK_GRANT}, {"group", TK_GROUP}, {"groups", TK_GROUPS},
    {"having", TK_HAVING}, {"header", TK_HEADER}, {"hold", TK_HOLD}, {"hour", TK_HOUR},
    {"identity", TK_IDENTITY}, {"ilike", TK_ILIKE}, {"immutable", TK_IMMUTABLE}, {"in", TK_IN},
    {"include", TK_INCLUDE}, {"increment", TK_INCREMENT}, {"index", TK_INDEX},
    {"initially", TK_RESERVED}, {"inner", TK_INNER}, {"inout", TK_INOUT}, {"input", TK_INPUT},
    {"insensitive", TK_INSENSITIVE}, {"insert", TK_INSERT}, {"intersect", TK_INTERSECT},
    {"into", TK_INTO}, {"invoker", TK_INVOKER}, {"is", TK_IS}, {"isnull", TK_ISNULL},
    {"isolation", TK_ISOLATION}, {"join", TK_JOIN}, {"json", TK_JSON}, {"key", TK_KEY},
    {"language", TK_LANGUAGE}, {"last", TK_LAST}, {"lateral", TK_LATERAL}, {"leading", TK_LEADING},
    {"leakproof", TK_LEAKPROOF}, {"left", TK_LEFT}, {"level", TK_LEVEL}, {"like", TK_LIKE},
    {"limit", TK_LIMIT}, {"local", TK_LOCAL}, {"localtime", TK_SQL_VALUE},
    {"localtimestamp", TK_SQL_VALUE}, {"lock", TK_LOCK}, {"locked", TK_LOCKED},
    {"materialized", TK_MATERIALIZED}, {"maxvalue", TK_MAXVALUE}, {"message", TK_MESSAGE},
    {"minute", TK_MINUTE}, {"minvalue", TK_MINVALUE}, {"mode", TK_MODE}, {"month", TK_MONTH},
    {"move", TK_MOVE}, {"natural", TK_NATURAL}, {"next", TK_NEXT}, {"nfc", TK_NORMAL_FORM},
    {"nfd", TK_NORMAL_FORM}, {"nfkc", TK_NORMAL_FORM}, {"nfkd", TK_NORMAL_FORM}, {"no", TK_NO},
    {"normalized", TK_NORMALIZED}, {"not", TK_NOT}, {"nothing", TK_NOTHING},
    {"notnull", TK_NOTNULL}, {"nowait", TK_NOWAIT}, {"null", TK_NULL}, {"nulls", TK_NULLS},
    {"of", TK_OF}, {"offset", TK_OFFSET}, {"on", TK_ON}, {"only", TK_ONLY}, {"or", TK_OR},
    {"order", TK_ORDER}, {"ordinality", TK_ORDINALITY}, {"others", TK_OTHERS}, {"out", TK_OUT},
    {"outer", TK_OUTER}, {"over", TK_OVER}, {"overlaps", TK_OVERLAPS},
    {"overriding", TK_OVERRIDING}, {"owner", TK_OWNER}, {"parallel", TK_PARALLEL},
    {"partition", TK_PARTITION}, {"pause", TK_PAUSE}, {"placing", TK_PLACING}, {"plans", TK_PLANS},
    {"preceding", TK_PRECEDING}, {"precision", TK_PRECISION}, {"prepare", TK_PREPARE},
    {"primary", TK_PRIMARY}, {"prior", TK_PRIOR}, {"program", TK_PROGRAM},
    {"protobuf", TK_PROTOBUF}, {"quote", TK_QUOTE}, {"range", TK_RANGE}, {"read", TK_READ},
    {"recursive", TK_RECURSIVE}, {"references", TK_RESERVED}, {"refresh", TK_REFRESH},
    {"registry", TK_REGISTRY}, {"relative", TK_RELATIVE}, {"release", TK_RELEASE},
    {"rename", TK_RENAME}, {"repeatable", TK_REPEATABLE}, {"replace", TK_REPLACE},
    {"reset", TK_RESET}, {"restart", TK_RESTART}, {"restrict", TK_RESTRICT}, {"resume", TK_RESUME},
    {"retry", TK_RETRY}, {"return", TK_RETURN}, {"returning", TK_RETURNING}, {"returns", TK_RETURNS},
    {"revoke", TK_REVOKE}, {"right", TK_RIGHT}, {"role", TK_ROLE}, {"rollback", TK_ROLLBACK},
    {"row", TK_ROW}, {"rows", TK_ROWS}, {"savepoint", TK_SAVEPOINT}, {"schema", TK_SCHEMA},
    {"scroll", TK_SCROLL}, {"second", TK_SECOND}, {"secret", TK_SECRET}, {"security", TK_SECURITY},
    {"select", TK_SELECT}, {"sequence", TK_SEQUENCE},
    {"sequences", TK_SEQUENCES}, {"serializable", TK_SERIALIZABLE},
    {"session", TK_SESSION}, {"session_user", TK_SQL_VALUE}, {"set", TK_SET}, {"setof", TK_SETOF},
    {"sets", TK_SETS}, {"share", TK_SHARE}, {"show", TK_SHOW}, {"similar", TK_SIMILAR},
    {"sink", TK_SINK}, {"skip", TK_SKIP}, {"some", TK_SOME}, {"source", TK_SOURCE},
    {"stable", TK_STABLE}, {"start", TK_START}, {"stdin", TK_STDIN}, {"stdout", TK_STDOUT},
    {"strict", TK_STRICT}, {"subscribe", TK_SUBSCRIBE}, {"symmetric", TK_SYMMETRIC},
    {"table", TK_TABLE}, {"tablesample", TK_RESERVED}, {"temp", TK_TEMP},
    {"temporary", TK_TEMPORARY}, {"text", TK_TEXT}, {"then", TK_THEN}, {"ties", TK_TIES},
    {"to", TK_TO}, {"trailing", TK_TRAILING}, {"transaction", TK_TRANSACTION}, {"true", TK_TRUE},
    {"truncate", TK_TRUNCATE}, {"unbounded", TK_UNBOUNDED}, {"uncommitted", TK_UNCOMMITTED},
    {"union", TK_UNION}, {"unique", TK_UNIQUE}, {"unknown", TK_UNKNOWN}, {"unlisten", TK_UNLISTEN},
    {"up", TK_UP}, {"update", TK_UPDATE}, {"user", TK_SQL_VALUE}, {"using", TK_USING},
    {"vacuum", TK_VACUUM}, {"value", TK_VALUE}, {"values", TK_VALUES}, {"variadic", TK_VARIADIC},
    {"varying", TK_VARYING}, {"verbose", TK_VERBOSE}, {"verify", TK_VERIFY}, {"view", TK_VIEW},
    {"views", TK_VIEWS}, {"volatile", TK_VOLATILE}, {"when", TK_WHEN}, {"where", TK_WHERE},
    {"window", TK_WINDOW}, {"with", TK_WITH}, {"without", TK_WITHOUT}, {"work", TK_WORK},
    {"write", TK_WRITE}, {"year", TK_YEAR}, {"zone", TK_ZONE},
};

/* clang-format on */

/* Where one token of look-ahead would not tell a keyword from a name, or two uses of a keyword
 * apart, what follows the word decides. */
static const Keyword contextual[] = {
    {"asof", TK_ASOF, "join|inner|left|right|full"},
    {"at", TK_AT, "time zone"},
    {"as", TK_AS, "of ,|of )|of ;|of from|of where|of join|of on|of group|of order"},
    {"as", TK_AS_OF, "of"},
    {"between", TK_ID, ",|)|;|from"},
    {"bit", TK_CHARACTER, "varying"},
    {"char", TK_CHARACTER, "varying"},
    {"character", TK_CHARACTER, "varying"},
    {"collation", TK_COLLATION, "for ("},
    {"cube", TK_CUBE, "("},
    {"current", TK_CURRENT, "row"},
    {"double", TK_DOUBLE, "precision"},
    {"emit", TK_EMIT, "on window close"},
    {"exists", TK_EXISTS_LP, "("},
    {"extract", TK_EXTRACT, "("},
    {"filter", TK_FILTER, "("},
    {"for", TK_FOR_SYSTEM_TIME, "system_time as"},
    {"grouping", TK_GROUPING, "sets"},
    {"hop", TK_TIME_WINDOW, "("},
    {"if", TK_IF, "exists|not exists"},
    {"mutually", TK_MUTUALLY, "recursive"},
    {"national", TK_NATIONAL, "char|character"},
    {"nchar", TK_CHARACTER, "varying"},
    {"normalize", TK_NORMALIZE, "("},
    {"not", TK_NOT_LA, "between|in|like|ilike|similar"},
    {"operator", TK_OPERATOR, "("},
    {"overlay", TK_OVERLAY, "("},
    {"position", TK_POSITION, "("},
    {"recursive", TK_ID, "as"},
    {"rollup", TK_ROLLUP, "("},
    {"row", TK_ROW_LP, "("},
    {"rows", TK_ROWS_FROM, "from ("},
    {"session", TK_TIME_WINDOW, "("},
    {"substring", TK_SUBSTRING, "("},
    {"time", TK_TIME, "zone"},
    {"trim", TK_TRIM, "("},
    {"tumble", TK_TIME_WINDOW, "("},
    {"values", TK_VALUES_LP, "("},
    {"with", TK_WITH_LA, "time zone|ordinality"},
    {"with", TK_WITH_COUNT, "#"},
    {"within", TK_WITHIN, "group"},
    {"within", TK_WITHIN_TIMESTAMP, "timestamp"},
};

static int compare_word(const void *word, const void *entry) {
    return strcmp(word, ((const Keyword *)entry)->word);
}

int keyword_token(const char *word, const char *rest) {
    for (size_t i = 0; i < COUNT_OF(contextual) && *contextual[i].word <= *word; i++) {
        const Keyword *keyword = &contextual[i];
        if (*keyword->word == *word && !strcmp(keyword->word, word) &&
            lexer_match(rest, keyword->before))
            return keyword->token;
    }
    const Keyword *keyword =
        bsearch(word, keywords, COUNT_OF(keywords), sizeof *keywords, compare_word);
    return keyword ? keyword->token : TK_ID;
}

const char *quote_identifier(Arena *arena, const char *name) {
    Buf quoted = {.arena = arena};
    quote_ident(bytes_of_str(name), &quoted);
    return quoted.len == strlen(name) ? name : buf_cstr(&quoted);
}
