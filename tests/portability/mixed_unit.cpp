#include "mixed.hpp"

bool other_unit_works() { return works(); }
