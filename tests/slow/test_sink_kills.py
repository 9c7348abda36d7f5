from sink_crashes import crash_under_writes


def test_thirty_kills(server, postgres, tmp_path):
    crash_under_writes(server, postgres, tmp_path, kills=30, most_looks=20)
