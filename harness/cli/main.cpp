#include <cstdio>

#include "harness/cli/version.h"

int main() { std::puts(samesink::version().c_str()); }
