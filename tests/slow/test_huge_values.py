"""Limits on one value that take seconds to reach."""

import pytest
from psycopg import errors

REFUSED = {
    "jsonb elements": "('[' || repeat(repeat('0,', 1000), 16000) || '0]')::jsonb",
    "array size": "array_fill(true, ARRAY[16000001])",
    "long numbers": "('[' || repeat('1e131000,', 700) || '1]')::jsonb",
    "too deeply for its size": """(repeat('{"b":1,"a":', 2000) || '"' || repeat('x', 4000000)
        || '"' || repeat('}', 2000))::jsonb""",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_value_past_a_limit_is_refused(server, message):
    with pytest.raises(errors.ProgramLimitExceeded, match=message):
        server.query(f"SELECT {REFUSED[message]} IS NULL")
