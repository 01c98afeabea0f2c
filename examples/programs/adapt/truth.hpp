#pragma once

#include <iosfwd>

#include "adapt/problem.hpp"

namespace kantor::programs {

/// The labels of `--truth`, which can only be compared with predictions.
class Truth {
 public:
  Truth(const AdaptArguments& arguments, const adapt::Domains& domains, std::ostream& messages);

  /// The fraction that is right among the targets whose label was not given, or among all of them
  /// if every label was.
  [[nodiscard]] double accuracy_of(const Integers& predictions) const;

 private:
  Integers labels_;
  Eigen::ArrayX<bool> scored_;
};

}  // namespace kantor::programs
