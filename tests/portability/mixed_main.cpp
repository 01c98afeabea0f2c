#include "mixed.hpp"

int main() { return works() && other_unit_works() ? 0 : 1; }
