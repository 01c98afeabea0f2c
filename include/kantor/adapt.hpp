#pragma once

// Domain adaptation: what to do with a plan, the mini-batch steps, and the trainers.

#include "kantor/adapt/baselines.hpp"
#include "kantor/adapt/deep.hpp"
#include "kantor/adapt/plans.hpp"
#include "kantor/adapt/shallow.hpp"
