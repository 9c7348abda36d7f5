/* functions/binary.c: the bits of a bytea, its encodings as text, digests and random UUIDs. */
#include "functions/strings.h"
#include "values/forms.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

static bool check_index(Call *call, int64_t index, size_t count) {
    return (index >= 0 && (size_t)index < count) ||
           error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                     "index %" PRId64 " out of valid range, 0..%" PRId64, index,
                     (int64_t)count - 1);
}

static bool get_byte(Call *call, const Datum *args, Datum *out) {
    if (!check_index(call, args[1].i, args[0].bytes.len)) return false;
    out->i = args[0].bytes.ptr[args[1].i];
    return true;
}

static bool get_bit(Call *call, const Datum *args, Datum *out) {
    if (!check_index(call, args[1].i, 8 * args[0].bytes.len)) return false;
    out->i = args[0].bytes.ptr[args[1].i / 8] >> args[1].i % 8 & 1;
    return true;
}

static bool with_byte(Call *call, Bytes bytes, int64_t index, int64_t value, Datum *out) {
    uint8_t *copy = arena_memdup(call->arena, bytes.ptr, bytes.len);
    copy[index] = (uint8_t)value;
    return return_bytes(bytes_of(copy, bytes.len), out);
}

static bool set_byte(Call *call, const Datum *args, Datum *out) {
    return check_index(call, args[1].i, args[0].bytes.len) &&
           with_byte(call, args[0].bytes, args[1].i, args[2].i, out);
}

static bool set_bit(Call *call, const Datum *args, Datum *out) {
    if (!check_index(call, args[1].i, 8 * args[0].bytes.len)) return false;
    if (args[2].i != 0 && args[2].i != 1) return bad_parameter(call, "new bit must be 0 or 1");
    int64_t index = args[1].i / 8, bit = args[1].i % 8;
    int64_t value = (args[0].bytes.ptr[index] & ~(1 << bit)) | args[2].i << bit;
    return with_byte(call, args[0].bytes, index, value, out);
}

static bool bit_count(Call *call, const Datum *args, Datum *out) {
    out->i = 0;
    for (size_t i = 0; i < args[0].bytes.len; i++)
        out->i += __builtin_popcount(args[0].bytes.ptr[i]);
    return true;
}

static void base64_encode(Bytes bytes, Buf *out) {
    enum { LINE_BYTES = 57, LINE_CHARS = 76 };
    for (size_t at = 0; at < bytes.len; at += LINE_BYTES) {
        size_t len = MIN(bytes.len - at, LINE_BYTES);
        uint8_t *line = buf_reserve(out, LINE_CHARS + 1);
        out->len += (size_t)EVP_EncodeBlock(line, bytes.ptr + at, (int)len);
        if (len == LINE_BYTES) buf_byte(out, '\n');
    }
}

/* OpenSSL's decoders neither say what is wrong nor accept white space everywhere. */
static bool base64_decode(Call *call, Bytes text, Buf *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t group = 0;
    int filled = 0, bytes = 3;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c == ' ' || c == '\t' || c == '\n' || c == '\r') continue;
        const char *digit = c == '=' ? digits : strchr(digits, c);
        if (!digit)
            return bad_parameter(call,
                                 "invalid symbol \"%.*s\" found while decoding base64 sequence",
                                 BYTES_ARG(char_at(text, i)));
        if (c == '=' && bytes == 3) {
            if (filled < 2)
                return bad_parameter(call, "unexpected \"=\" while decoding base64 sequence");
            bytes = filled - 1;
        }
        group = group << 6 | (uint32_t)(digit - digits);
        if (++filled < 4) continue;
        buf_put_be(out, group >> 8 * (3 - bytes), bytes);
        filled = 0;
    }
    return !filled || bad_parameter(call, "invalid base64 end sequence");
}

static void escape_encode(Bytes bytes, Buf *out) {
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t c = bytes.ptr[i];
        if (!c || c >= 0x80)
            buf_printf(out, "\\%03o", c);
        else if (c == '\\')
            buf_str(out, "\\\\");
        else
            buf_byte(out, c);
    }
}

static bool unknown_format(Call *call, Bytes name) {
    return bad_parameter(call, "unrecognized encoding: \"%.*s\"", BYTES_ARG(name));
}

static bool encode(Call *call, const Datum *args, Datum *out) {
    Buf buf = {.arena = call->arena};
    if (input_is_word(args[1].bytes, "hex"))
        hex_encode(args[0].bytes, &buf);
    else if (input_is_word(args[1].bytes, "base64"))
        base64_encode(args[0].bytes, &buf);
    else if (input_is_word(args[1].bytes, "escape"))
        escape_encode(args[0].bytes, &buf);
    else
        return unknown_format(call, args[1].bytes);
    return return_buf(call, &buf, out);
}

static bool decode(Call *call, const Datum *args, Datum *out) {
    Buf buf = {.arena = call->arena};
    Bytes text = args[0].bytes, name = args[1].bytes;
    bool ok = input_is_word(name, "hex")      ? hex_decode(text, &buf, call->err)
              : input_is_word(name, "base64") ? base64_decode(call, text, &buf)
              : input_is_word(name, "escape") ? bytea_unescape(text, &buf, call->err)
                                              : unknown_format(call, name);
    return ok && return_buf(call, &buf, out);
}

/* Serves every conversion: each further argument names an encoding, which must be ours. */
static bool convert(Call *call, const Datum *args, Datum *out) {
    for (size_t a = 1; a < call->arg_count; a++) {
        Bytes name = args[a].bytes;
        if (input_is_word(name, "utf8") || input_is_word(name, "utf-8") ||
            input_is_word(name, "unicode"))
            continue;
        error_fill(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encoding \"%.*s\" is not supported",
                   BYTES_ARG(name));
        error_hint(call->err, "UTF8 is the only encoding.");
        return false;
    }
    return utf8_validate(args[0].bytes, call->err) && return_bytes(args[0].bytes, out);
}

static bool encoded_length(Call *call, const Datum *args, Datum *out) {
    if (!convert(call, args, out)) return false;
    out->i = (int64_t)utf8_length(args[0].bytes);
    return true;
}

static bool openssl_failed(Call *call, const char *what) {
    return error_set(call->err, SQLSTATE_INTERNAL_ERROR, "could not compute %s", what);
}

static void free_hasher(void *hasher) { EVP_MD_CTX_free(hasher); }

/* One serves a whole batch: making it costs more than hashing a short value, and changes a count
 * that all threads share. NULL if it cannot be made. */
static EVP_MD_CTX *hasher_for(Call *call, const char *name) {
    if (call->cache) return call->cache;
    EVP_MD *algorithm = EVP_MD_fetch(NULL, name, NULL);
    EVP_MD_CTX *hasher = EVP_MD_CTX_new();
    arena_defer(call->arena, free_hasher, hasher);
    if (algorithm && hasher && EVP_DigestInit_ex(hasher, algorithm, NULL)) call->cache = hasher;
    EVP_MD_free(algorithm);
    return call->cache;
}

static bool digest(Call *call, const char *name, Bytes bytes, Datum *out) {
    EVP_MD_CTX *hasher = hasher_for(call, name);
    uint8_t *hash = arena_alloc(call->arena, EVP_MAX_MD_SIZE);
    unsigned len;
    if (!hasher || !EVP_DigestInit_ex(hasher, NULL, NULL) ||
        !EVP_DigestUpdate(hasher, bytes.ptr, bytes.len) || !EVP_DigestFinal_ex(hasher, hash, &len))
        return openssl_failed(call, name);
    return return_bytes(bytes_of(hash, len), out);
}

#define DIGEST(name)                                                                               \
    static bool name(Call *call, const Datum *args, Datum *out) {                                  \
        return digest(call, #name, args[0].bytes, out);                                            \
    }
DIGEST(sha224)
DIGEST(sha256)
DIGEST(sha384)
DIGEST(sha512)

static bool md5(Call *call, const Datum *args, Datum *out) {
    if (!digest(call, "md5", args[0].bytes, out)) return false;
    Buf buf = {.arena = call->arena};
    hex_encode(out->bytes, &buf);
    return return_buf(call, &buf, out);
}

static bool hmac(Call *call, const Datum *args, Datum *out) {
    static const char *const names[] = {"md5", "sha1", "sha224", "sha256", "sha384", "sha512"};
    Bytes data = args[0].bytes, key = args[1].bytes;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!input_is_word(args[2].bytes, names[i])) continue;
        uint8_t *hash = arena_alloc(call->arena, EVP_MAX_MD_SIZE);
        unsigned len;
        if (!HMAC(EVP_get_digestbyname(names[i]), key.len ? key.ptr : (const void *)"",
                  (int)key.len, data.ptr, data.len, hash, &len))
            return openssl_failed(call, "HMAC");
        return return_bytes(bytes_of(hash, len), out);
    }
    return bad_parameter(call, "unrecognized hash algorithm: \"%.*s\"", BYTES_ARG(args[2].bytes));
}

static bool constant_time_eq(Call *call, const Datum *args, Datum *out) {
    Bytes a = args[0].bytes, b = args[1].bytes;
    out->i = a.len == b.len && !CRYPTO_memcmp(a.ptr, b.ptr, a.len);
    return true;
}

static bool gen_random_uuid(Call *call, const Datum *args, Datum *out) {
    uint8_t *uuid = arena_alloc(call->arena, UUID_BYTES);
    if (RAND_bytes(uuid, UUID_BYTES) != 1) return openssl_failed(call, "random bytes");
    uuid[6] = (uuid[6] & 0x0f) | 0x40; /* Version 4. */
    uuid[8] = (uuid[8] & 0x3f) | 0x80; /* The variant of RFC 4122. */
    return return_bytes(bytes_of(uuid, UUID_BYTES), out);
}

#define TEXT TYPE_TEXT
#define BYTEA TYPE_BYTEA
#define INT TYPE_INT4

#define SHA(bits, start)                                                                           \
    {                                                                                              \
        SIG("sha" #bits, BYTEA, BYTEA),                                                            \
            .scalar = sha##bits,                                                                   \
            DOC("The SHA-" #bits " hash.", "substr(sha" #bits "('abc'), 1, 4)", start)             \
    }

#define FOR_SIGNATURES(type, cast)                                                                 \
    {SIG("hmac", BYTEA, type, type, TEXT), .scalar = hmac,                                         \
     DOC("The HMAC of data under a key, with md5, sha1, sha224, sha256, sha384 or sha512.",        \
         "hmac('data'" cast ", 'key'" cast ", 'md5')", "\\x9d5c73ef85594d34ec4438b7c97e51d8")},    \
    {                                                                                              \
        SIG("constant_time_eq", TYPE_BOOL, type, type),                                            \
            .scalar = constant_time_eq, .never_fails = true,                                       \
            DOC("Equality, in a time that depends only on the lengths.",                           \
                "constant_time_eq('a'" cast ", 'b'" cast ")", "f")                                 \
    }

static const Func rows[] = {
    {SIG("get_byte", INT, BYTEA, INT), .scalar = get_byte,
     DOC("Byte n, from 0.", "get_byte('\\x1234'::bytea, 1)", "52")},
    {SIG("get_bit", INT, BYTEA, TYPE_INT8), .scalar = get_bit,
     DOC("Bit n, from the first byte's lowest.", "get_bit('\\x02'::bytea, 1)", "1")},
    {SIG("set_byte", BYTEA, BYTEA, INT, INT), .scalar = set_byte,
     DOC("With byte n, from 0, replaced.", "set_byte('\\x1234'::bytea, 1, 255)", "\\x12ff")},
    {SIG("set_bit", BYTEA, BYTEA, TYPE_INT8, INT), .scalar = set_bit,
     DOC("With bit n, from the first byte's lowest, replaced.", "set_bit('\\x02'::bytea, 0, 1)",
         "\\x03")},
    {SIG("bit_count", TYPE_INT8, BYTEA), .scalar = bit_count, .never_fails = true,
     DOC("The number of bits that are set.", "bit_count('\\x0f01'::bytea)", "5")},
    {SIG("encode", TEXT, BYTEA, TEXT), .scalar = encode,
     DOC("Bytes as text, in the format base64, escape or hex.", "encode('abc', 'base64')", "YWJj")},
    {SIG("decode", BYTEA, TEXT, TEXT), .scalar = decode,
     DOC("Bytes from text in the format base64, escape or hex.", "decode('YWJj', 'base64')",
         "\\x616263")},
    {SIG("convert_from", TEXT, BYTEA, TYPE_NAME), .scalar = convert,
     DOC("Reads bytes as text. The encoding must be UTF8.", "convert_from('\\xc3a9', 'UTF8')",
         "é")},
    {SIG("convert_to", BYTEA, TEXT, TYPE_NAME), .scalar = convert,
     DOC("The bytes of a string. The encoding must be UTF8.", "convert_to('é', 'UTF8')",
         "\\xc3a9")},
    {SIG("convert", BYTEA, BYTEA, TYPE_NAME, TYPE_NAME), .scalar = convert,
     DOC("Checks that bytes are text. Both encodings must be UTF8.",
         "convert('\\xc3a9', 'UTF8', 'UTF8')", "\\xc3a9")},
    {SIG("length", INT, BYTEA, TYPE_NAME), .scalar = encoded_length,
     DOC("The number of characters. The encoding must be UTF8.", "length('\\xc3a9'::bytea, 'UTF8')",
         "1")},
    {SIG("md5", TEXT, TEXT), .scalar = md5,
     DOC("The MD5 hash, in hexadecimal.", "md5('abc')", "900150983cd24fb0d6963f7d28e17f72")},
    {SIG("md5", TEXT, BYTEA), .scalar = md5,
     DOC("The MD5 hash, in hexadecimal.", "md5('abc'::bytea)", "900150983cd24fb0d6963f7d28e17f72")},
    SHA(224, "\\x23097d22"),
    SHA(256, "\\xba7816bf"),
    SHA(384, "\\xcb00753f"),
    SHA(512, "\\xddaf35a1"),
    FOR_SIGNATURES(TEXT, ""),
    FOR_SIGNATURES(BYTEA, "::bytea"),
    {SIG("gen_random_uuid", TYPE_UUID, TYPE_NONE), .scalar = gen_random_uuid,
     .volatility = FUNC_VOLATILE,
     DOC("A random UUID, of version 4.", "substr(gen_random_uuid()::text, 15, 1)", "4")},
};

FUNC_TABLE(binary_funcs, rows);
