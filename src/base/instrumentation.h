/* base/instrumentation.h: the switch for all measuring that costs something per record or per tick.
 * -DNO_INSTRUMENTATION is for the benchmark that shows that cost; such a build measures nothing. */
#pragma once

#ifdef NO_INSTRUMENTATION
#define INSTRUMENTED 0
#else
#define INSTRUMENTED 1
#endif
