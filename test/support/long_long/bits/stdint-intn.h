// Stands in for glibc's header, so that int64_t is long long, as on macOS, and no longer ptrdiff_t.
#pragma once

#include <bits/types.h>

#define __int64_t long long
#include_next <bits/stdint-intn.h>
#undef __int64_t
