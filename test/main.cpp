// doctest's runner, compiled once for every test program.
#include "support/run.hpp"

int main(int argc, char** argv) { return suite::run(argc, argv); }
