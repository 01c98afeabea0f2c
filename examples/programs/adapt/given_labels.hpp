#pragma once

#include <iosfwd>

#include "adapt/arguments.hpp"
#include "adapt/class_list.hpp"
#include "io/axis.hpp"

// The files of labels. Each function says what it read in `messages`, and throws a UserError if
// that does not fit the points, the source's classes or the method.
namespace kantor::programs {

struct SourceLabels {
  Integers labels;
  ClassList classes;
};

[[nodiscard]] SourceLabels read_source_labels(const AdaptArguments& arguments, const Axis& sources,
                                              std::ostream& messages);

/// The class that `--target-labels` gives each target, or -1.
[[nodiscard]] adapt::Classes read_known_classes(const AdaptArguments& arguments,
                                                const ClassList& classes, const Axis& targets,
                                                std::ostream& messages);

/// The classes of `--truth`, which can only be compared with predictions.
class Truth {
 public:
  /// Reads the file. `known` has -1 for each target whose label was not given.
  Truth(const AdaptArguments& arguments, const ClassList& classes, const Axis& targets,
        const adapt::Classes& known, std::ostream& messages);
  /// For classes that are known already. -1 is one that the source lacks.
  Truth(const AdaptArguments& arguments, adapt::Classes truth, const adapt::Classes& known,
        std::ostream& messages);

  /// The fraction that is right among the targets whose label was not given, or among all of them
  /// if every label was. Those with a blank truth are left out.
  [[nodiscard]] double accuracy_of(const adapt::Classes& predicted) const;

 private:
  void choose_scored(const AdaptArguments& arguments, const adapt::Classes& known,
                     std::ostream& messages);

  adapt::Classes truth_;
  Eigen::ArrayX<bool> scored_;
};

}  // namespace kantor::programs
