// Linked beside main.cpp, this exposes any definition in the headers that is not inline.

#include <kantor/kantor.hpp>
