// For a vendor whose libraries the benchmark does not call.
#include "peers.hpp"

bench::peer bench::vendor_peer(const row&, const arrays&) { return {}; }
