#include "adapt/model.hpp"

// These are not inline. A program that is compiled with little optimisation would then hold slow
// copies of the models' kernels, which the linker would take for training too.
namespace kantor::programs {

Matrix FittedModel::scores(const Matrix& points) const {
  return std::visit([&](const auto& model) { return model.scores(scaler(points)); }, classifier);
}

Matrix FittedModel::embeddings(const Matrix& points) const {
  return std::get<adapt::Perceptron>(classifier).embeddings(scaler(points));
}

}  // namespace kantor::programs
