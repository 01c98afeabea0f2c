#include <type_traits>

#include "adapt.hpp"
#include "kantor/adapt/gromov_step.hpp"
#include "kantor/adapt/joint_step.hpp"
#include "plans.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

adapt::Outputs read_outputs(nb::handle given) {
  adapt::Outputs outputs;
  Options(given).read("embeddings", outputs.embeddings);
  Options(given).read("probabilities", outputs.probabilities);
  return outputs;
}

/// Copies the arrays, which the step will write again.
nb::dict fields_of_step(const adapt::StepResult& result) {
  const auto copy = [](const adapt::Outputs& outputs) {
    return nb::make_tuple(to_numpy(outputs.embeddings), to_numpy(outputs.probabilities));
  };
  nb::dict fields;
  fields["status"] = python_status(result.status);
  if (result.plan.size() > 0) {
    fields["plan"] = to_numpy(result.plan);
  } else {
    Eigen::SparseMatrix<double> plan = result.sparse_plan;
    fields["plan"] = python_plan(plan);
  }
  fields["mass"] = result.mass;
  fields["loss"] = result.loss;
  fields["source"] = copy(result.source);
  fields["target"] = copy(result.target);
  return fields;
}

template <class Step>
class HeldStep {
 public:
  static void bind(nb::module_& module, const char* name) {
    nb::class_<HeldStep>(module, name)
        .def(nb::init<>())
        .def("solve", &HeldStep::solve)
        .def("with_last_plan", &HeldStep::with_last_plan);
  }

 private:
  static constexpr bool is_joint = std::is_same_v<Step, adapt::JointStep>;

  nb::dict solve(nb::handle options, const nb::dict& batches) {
    const auto known = Options(batches).get<adapt::Classes>("known");
    const auto weights = Options(batches).get<Eigen::VectorXd>("source_weights");
    return run(options, Options(batches), [&](const auto&... both) {
      if constexpr (is_joint) {
        return &step_(both..., known, weights);
      } else {
        return &step_(both..., known);
      }
    });
  }

  nb::dict with_last_plan(nb::handle options, const nb::dict& batches) {
    return run(options, Options(batches),
               [&](const auto&... both) { return &step_.with_last_plan(both...); });
  }

  template <class Work>
  nb::dict run(nb::handle options, const Options& batches, const Work& work) {
    const Exclusive use("step", busy_);
    if constexpr (is_joint) {
      step_.options() = read_joint_transport(Options(options));
    } else {
      step_.options() = read_gromov_transport(Options(options));
    }
    const adapt::Outputs source = read_outputs(batches["source"]);
    const auto classes = batches.get<adapt::Classes>("source_classes");
    const adapt::Outputs target = read_outputs(batches["target"]);
    return fields_of_step(*computed([&] { return work(source, classes, target); }));
  }

  Step step_;
  bool busy_ = false;
};

}  // namespace

void bind_adapt_steps(nb::module_& module) {
  HeldStep<adapt::JointStep>::bind(module, "JointStep");
  HeldStep<adapt::GromovStep>::bind(module, "GromovStep");
}

}  // namespace kantor::python
