#include "adapt/truth.hpp"

#include <fmt/format.h>

#include <ostream>

namespace kantor::programs {

Truth::Truth(const AdaptArguments& arguments, const adapt::Domains& domains, std::ostream& messages)
    : labels_(read_labels_of(arguments.truth, arguments.target, domains.target().rows(), messages)),
      scored_(domains.target_classes().array() < 0) {
  if (!scored_.any()) scored_.setConstant(true);
  const auto foreign = (scored_ && domains.labels().classes_of(labels_).array() < 0).count();
  if (foreign > 0) {
    messages << fmt::format("{}: {} of its labels are not in {}, and count as errors\n",
                            arguments.truth, foreign, arguments.source_labels);
  }
}

double Truth::accuracy_of(const Integers& predictions) const {
  return static_cast<double>((scored_ && predictions.array() == labels_.array()).count()) /
         static_cast<double>(scored_.count());
}

}  // namespace kantor::programs
