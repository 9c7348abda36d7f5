"""Avro schemas and records for tests, encoded by fastavro."""

import io

import fastavro

FROM_REGISTRY = "FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION r"


def field(name, type, **members):
    return {"name": name, "type": type, **members}


def record(*fields, name="R", **types):
    fields = [*fields, *(field(*item) for item in types.items())]
    return {"type": "record", "name": name, "fields": fields}


def logical(type, name, **members):
    return {"type": type, "logicalType": name, **members}


def encode(schema, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def container(schema, records, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, **options)
    return out.getvalue()


def copy_avro(database, target, data, piece=4093):
    """Returns the number of rows."""
    with database.connect() as connection, connection.cursor() as cursor:
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT avro)") as copy:
            for at in range(0, len(data), piece):
                copy.write(data[at : at + piece])
        return cursor.rowcount
