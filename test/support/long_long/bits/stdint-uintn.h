// Stands in for glibc's header, so that uint64_t is unsigned long long, as on macOS, and no longer size_t.
#pragma once

#include <bits/types.h>

#define __uint64_t unsigned long long
#include_next <bits/stdint-uintn.h>
#undef __uint64_t
