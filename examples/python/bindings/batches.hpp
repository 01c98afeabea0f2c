#pragma once

// What the batches of `solve` and of `assign` share.

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "costs.hpp"
#include "kantor/batch_types.hpp"

namespace kantor::python {

/// Problems as the library reads them. `Problem` is made from one of the given items, and has
/// `cost`.
template <class Problem>
class GivenProblems {
 public:
  /// The items must outlive this. None stands for a problem that the package has refused already.
  explicit GivenProblems(const nb::list& given) : count_(given.size()) {
    for (std::size_t k = 0; k < count_; ++k) {
      if (given[k].is_none()) continue;
      try {
        if (problems_.emplace_back(given[k]).cost.calls() == Calls::python) calls_ = Calls::python;
        places_.push_back(k);
      } catch (const InvalidInput& error) {
        errors_[nb::int_(k)] = error.what();
      }
    }
  }

  /// Of those that could be read.
  [[nodiscard]] std::size_t size() const { return places_.size(); }
  const Problem& operator[](std::size_t k) const { return problems_[k]; }
  [[nodiscard]] Calls calls() const { return calls_; }

  /// The fields of a `kantor.BatchResult`, where `members(answer, problem)` gives each result.
  template <class Answer, class Members>
  nb::tuple report(BatchResult<Answer>& batch, const Members& members) {
    nb::list results;
    for (std::size_t k = 0; k < count_; ++k) results.append(nb::none());
    for (std::size_t k = 0; k < size(); ++k) {
      if (auto& answer = batch.results[k]) results[places_[k]] = members(*answer, problems_[k]);
    }
    for (const auto& [k, message] : batch.errors) errors_[nb::int_(places_[k])] = message.c_str();
    return nb::make_tuple(results, errors_, batch.stopped);
  }

 private:
  std::size_t count_;
  std::deque<Problem> problems_;
  std::vector<std::size_t> places_;
  nb::dict errors_;
  Calls calls_ = Calls::no_python;
};

}  // namespace kantor::python
