/* samples.h: text that some column type reads, for the seeds of the formats that are text. */
#pragma once

static const char *const sample_texts[] = {
    "-12.50e1",
    "1700000000123",
    "true",
    "-Infinity",
    "2024-02-29T23:59:60.1234567+05:30",
    "Thu Feb 29 10:00 PM 2024 Europe/Paris",
    "1 year -2 days 03:04:05.6 ago",
    "P1Y2M3DT4H5.5S",
    "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "[0:1]={1,NULL}",
};
