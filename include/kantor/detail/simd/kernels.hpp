#pragma once

#include <vector>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/simd/table.hpp"

namespace kantor::detail {

// The widest kernels that this processor runs.
const Kernels& kernels();
const DistanceKernels& distance_kernels();
const ScalingKernels& scaling_kernels();
const GaussianKernels& gaussian_kernels();
const PowerKernels& power_kernels();
const ProductKernels& product_kernels();
const DenseKernels& dense_kernels();

/// Every set that this processor runs, narrowest first.
std::vector<const AllKernels*> available_kernels();

}  // namespace kantor::detail

#ifndef KANTOR_COMPILED
#include "kantor/detail/simd/dispatch.hpp"
#endif
