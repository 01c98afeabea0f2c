// The one source of `kantor::compiled`. It must serve programs that are compiled with any -march,
// which decides how Eigen allocates. So no matrix passes an entry point, and the engines do not
// include Eigen.

#ifndef KANTOR_COMPILED
#error "define KANTOR_COMPILED for this file, and for every file that is to use it"
#endif

#include "kantor/detail/base/system_calls.hpp"
#include "kantor/detail/engines/assignment.hpp"
#include "kantor/detail/engines/clouds.hpp"
#include "kantor/detail/engines/grids.hpp"
#include "kantor/detail/engines/gromov.hpp"
#include "kantor/detail/engines/lazy_plans.hpp"
#include "kantor/detail/engines/linear.hpp"
#include "kantor/detail/engines/terms.hpp"
#include "kantor/detail/simd/dispatch.hpp"

// The one exception gets an Eigen of its own, of which the linker shares nothing with the
// program's.
#define Eigen KantorEigen  // NOLINT(*-identifier-naming)
#include "kantor/detail/engines/spectrum.hpp"

namespace kantor::detail {

template class DenseRows<float>;
template class DenseRows<double>;
template void decompose_symmetric(const double*, std::int64_t, double*, double*);

template std::unique_ptr<Assigner> make_assigner();
template std::unique_ptr<LinearDriver<NetworkSimplex>> make_linear_driver();
template std::unique_ptr<LinearDriver<Sinkhorn>> make_linear_driver();
template std::unique_ptr<DenseGromovDriver<NetworkSimplex>> make_gromov_driver();
template std::unique_ptr<DenseGromovDriver<Sinkhorn>> make_gromov_driver();
template std::unique_ptr<ImplicitGromovDriver<NetworkSimplex>> make_implicit_gromov_driver();
template std::unique_ptr<ImplicitGromovDriver<Sinkhorn>> make_implicit_gromov_driver();

}  // namespace kantor::detail
