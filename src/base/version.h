/* base/version.h: what the server says that it is. */
#pragma once

#define FRESHET_VERSION "0.1.0"

/* The release whose SQL and protocol we follow. Clients choose their behaviour by it. */
#define POSTGRES_VERSION "15.0"
#define POSTGRES_VERSION_NUMBER "150000"
