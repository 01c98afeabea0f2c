// Tensors as matrices, and the losses' gradients against finite differences.
#include "libtorch.hpp"

#include <functional>
#include <kantor/interop/torch.hpp>
#include <limits>
#include <string>
#include <vector>

#include "kantor/detail/gromov/implicit/tuning.hpp"
#include "support/thresholds.hpp"

namespace testing {
namespace {

using namespace kantor;
using libtorch::step_loss;
using libtorch::to_tensor;
using libtorch::transport_loss;
using libtorch::view;
using torch::Tensor;
using Tensors = std::vector<Tensor>;

constexpr double inf = std::numeric_limits<double>::infinity();

Tensor draw(torch::IntArrayRef shape) { return torch::rand(shape, torch::kDouble); }

Tensor equal_weights(std::int64_t size) {
  return torch::full({size}, 1 / static_cast<double>(size), torch::kDouble);
}

/// Compares autograd with central differences, in every entry of every input.
void check_gradients(const Tensors& inputs, const std::function<Tensor(const Tensors&)>& loss) {
  constexpr double step = 1e-5;
  for (const Tensor& input : inputs) input.requires_grad_();
  (3 * loss(inputs)).backward();
  const torch::NoGradGuard untracked;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    for (std::int64_t k = 0; k < inputs[place].numel(); ++k) {
      CAPTURE(place, k);
      const Tensor entry = inputs[place].view(-1)[k];
      entry.add_(step);
      const auto above = loss(inputs).item<double>();
      entry.sub_(2 * step);
      const auto below = loss(inputs).item<double>();
      entry.add_(step);
      REQUIRE_THAT(inputs[place].grad().flatten()[k].item<double>() / 3,
                   WithinAbs((above - below) / (2 * step), 1e-5));
    }
  }
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "accepted";
}

const std::vector<AnyRule> rules = {Balanced{},
                                    Partial{0.6},
                                    Elastic{},
                                    Elastic{.regularise_slack = false},
                                    Unbalanced{0.7, 0.3},
                                    Unbalanced{inf, 0.3},
                                    Unbalanced{0, 0.8},
                                    Unbalanced{0.7, 2, Divergence::l2},
                                    Unbalanced{0.25, 0.3, Divergence::tv}};
const std::vector<AnyBackend> methods = {
    NetworkSimplex{}, Sinkhorn{.epsilon = 0.2, .tolerance = 1e-12},
    Sinkhorn{.epsilon = 0.2, .tolerance = 1e-12, .entropy = Entropy::plain}};

/// Under Balanced, the target's weights are scaled to the source's total.
Tensor objective_of(const Tensors& problem, const AnyRule& rule, const AnyBackend& method) {
  const Tensor& a = problem[1];
  const Tensor b = rule.index() == 0 ? problem[2] * a.sum() / problem[2].sum() : problem[2];
  const auto loss = transport_loss(problem[0], a, b, rule, method);
  REQUIRE(loss.status == Status::converged);
  REQUIRE(loss.value.item<double>() == loss.objective);
  return loss.value;
}

}  // namespace

TEST_CASE("a view shares the tensor's memory, whatever its strides") {
  const Tensor whole = torch::arange(24, torch::kFloat).view({4, 6});
  for (const Tensor& tensor :
       {whole, whole.t(), whole.slice(1, 1, 6, 2), whole[2].expand({3, 6}), whole.slice(0, 0, 0)}) {
    const auto matrix = view<float>(tensor);
    CHECK(matrix.data() == tensor.data_ptr<float>());
    CHECK(to_tensor(matrix).equal(tensor));
  }
  const auto column = view<float>(whole.select(1, 2));
  whole[3][2] = -1;
  CHECK(column == Eigen::Vector4f(2, 8, 14, -1));
  CHECK(to_tensor(Eigen::Vector2d(1, 2)).equal(torch::tensor({1.0, 2.0}, torch::kDouble)));

  const Tensor cost = torch::tensor({{1.0, 5.0}, {0.0, 2.0}, {9.0, 9.0}}, torch::kDouble);
  const auto result =
      solve(view<double>(cost.t()), Eigen::Vector2d(1, 2), Eigen::Vector3d(1, 2, 0));
  CHECK(to_tensor(result.plan).equal(torch::tensor({{1, 0, 0}, {0, 2, 0}}).to(torch::kDouble)));
}

TEST_CASE("a tensor that cannot be viewed is refused with the remedy") {
  const auto message = [](const Tensor& tensor) {
    return refusal([&] { static_cast<void>(view<float>(tensor)); });
  };
  CHECK_THAT(message({}), ContainsSubstring("undefined"));
  CHECK_THAT(message(draw({2, 2})), ContainsSubstring("Double, not Float"));
  CHECK_THAT(message(torch::ones({2, 2, 2})), ContainsSubstring("3 axes"));
  CHECK_THAT(message(torch::eye(2).to_sparse()), ContainsSubstring("to_dense()"));
  CHECK_THAT(message(torch::empty({2}, torch::kMeta)), ContainsSubstring("cpu()"));
  CHECK_THAT(message(torch::_neg_view(torch::ones(2))), ContainsSubstring("resolve_neg()"));
}

TEST_CASE("the transport loss has its gradients under every rule and back end") {
  for (std::size_t r = 0; r < rules.size(); ++r) {
    for (std::size_t m = 0; m < methods.size(); ++m) {
      CAPTURE(r, m);
      torch::manual_seed(10 * r + m);
      check_gradients({draw({4, 3}) - 0.4, 0.15 + 0.4 * draw({4}), 0.2 + 0.3 * draw({3})},
                      [&](const Tensors& at) { return objective_of(at, rules[r], methods[m]); });
    }
  }
}

TEST_CASE("a weight of zero has its one-sided derivative") {
  for (std::size_t r = 0; r < rules.size(); ++r) {
    for (std::size_t m = 0; m < 2; ++m) {
      CAPTURE(r, m);
      torch::manual_seed(10 * r + m);
      const Tensors problem = {draw({4, 3}) - 0.4, 0.25 + 0.4 * draw({4}), 0.2 + 0.3 * draw({3})};
      problem[1][1] = 0;
      const Tensor before =
          objective_of({problem[0], problem[1].requires_grad_(), problem[2]}, rules[r], methods[m]);
      before.backward();
      const Tensor more = problem[1].detach().clone();
      more[1] = 1e-7;
      const Tensor after = objective_of({problem[0], more, problem[2]}, rules[r], methods[m]);
      CHECK_THAT(problem[1].grad()[1].item<double>(),
                 WithinAbs((after - before).item<double>() / 1e-7, 1e-3));
    }
  }
}

TEST_CASE("the transport loss converts strides and types, and keeps them in its gradient") {
  torch::manual_seed(1);
  const Tensor cost = torch::randperm(30, torch::kDouble).view({5, 6});
  const auto expected = transport_loss(cost, equal_weights(5), equal_weights(6));
  for (const auto type : {torch::kDouble, torch::kFloat, torch::kHalf, torch::kBFloat16}) {
    const Tensor stored = cost.t().contiguous().to(type).requires_grad_();
    const auto loss = transport_loss(stored.t(), torch::ones(5) / 5, torch::ones(1).expand(6) / 6);
    loss.value.backward();
    CHECK_THAT(loss.objective, WithinRel(expected.objective, 1e-6));
    CHECK((loss.value.scalar_type() == type && stored.grad().scalar_type() == type));
    CHECK(stored.grad().t().equal(loss.plan));
    CHECK(loss.plan.to(torch::kDouble).sum(1).allclose(equal_weights(5), 0.02));
  }
  const auto counted =
      transport_loss(cost.to(torch::kLong), torch::full({5}, 6), torch::full({6}, 5));
  CHECK_THAT(counted.value.item<double>(), WithinRel(30 * expected.objective, 1e-12));
}

TEST_CASE("16-bit weights may miss their totals by their rounding, and by no more") {
  const auto type = GENERATE(torch::kHalf, torch::kBFloat16);
  // In half precision, the larger count makes the weights subnormal.
  const std::int64_t count = GENERATE(7, 30011);
  const Tensor cost = torch::ones({3, count}, torch::kDouble);
  const Tensor a = equal_weights(3).to(type);
  const Tensor b = equal_weights(count).to(type);

  for (const auto& loss : {transport_loss(cost, a, b), transport_loss(cost, a, b, Partial{1})}) {
    CHECK(loss.status == Status::converged);
    CHECK_THAT(loss.objective, WithinRel(1, 0.005));
  }
  const Tensor heavier = (1.03 * equal_weights(count)).to(type);
  CHECK_THAT(refusal([&] { static_cast<void>(transport_loss(cost, a, heavier)); }),
             ContainsSubstring("equal totals"));
  CHECK(transport_loss(cost, a, b, Partial{1.03}).status == Status::infeasible);
}

TEST_CASE("a gradient below the range of half precision is scaled into it, or refused") {
  const Tensor cost = torch::zeros({4, 4}, torch::kHalf).requires_grad_();
  const Tensor a = 0x1p-22 * equal_weights(4);
  const auto loss = [&] { return transport_loss(cost, a, a, Balanced{}, Sinkhorn{.epsilon = 1}); };

  (loss().value * 0x1p14).backward();
  CHECK(cost.grad().to(torch::kDouble).equal(torch::full({4, 4}, 0x1p-12, torch::kDouble)));
  CHECK_THROWS_WITH(loss().value.backward(), ContainsSubstring("underflows in half precision"));
}

TEST_CASE("a forward-mode tangent is refused, and not dropped") {
  const auto level = torch::autograd::forward_ad::enter_dual_level();
  const auto dual = [&](const Tensor& tensor) {
    return torch::_make_dual(tensor, torch::ones_like(tensor), static_cast<std::int64_t>(level));
  };
  const Tensor cost = draw({2, 2});
  const Tensor a = equal_weights(2);
  adapt::JointStep step;
  const libtorch::Outputs plain{cost, cost};
  const Tensor classes = torch::zeros(2, torch::kLong);

  CHECK_THAT(refusal([&] { static_cast<void>(transport_loss(2 * dual(cost), a, a)); }),
             ContainsSubstring("cost has a forward-mode tangent"));
  CHECK_THAT(refusal([&] { static_cast<void>(transport_loss(cost, a, dual(a))); }),
             ContainsSubstring("target has a forward-mode tangent"));
  CHECK_THAT(refusal([&] {
               static_cast<void>(step_loss(step, plain, classes, {dual(cost), cost}));
             }),
             ContainsSubstring("target.embeddings has a forward-mode tangent"));
  torch::autograd::forward_ad::exit_dual_level(level);
}

TEST_CASE("forbidden pairs have no gradient, and no plan has none at all") {
  const Tensor cost = torch::tensor({{inf, 1.0}, {2.0, inf}}, torch::kDouble).requires_grad_();
  const Tensor a = torch::tensor({0.25, 0.75}, torch::kDouble).requires_grad_();
  const auto loss = transport_loss(cost, a, a.flip(0), Balanced{}, Sinkhorn{.epsilon = 1});
  loss.value.backward();
  CHECK(cost.grad().allclose(torch::tensor({{0.0, 0.25}, {0.75, 0.0}}, torch::kDouble)));
  CHECK(a.grad().isfinite().all().item<bool>());

  const auto none = transport_loss(cost, a, a);
  CHECK((none.status == Status::infeasible && none.value.item<double>() == inf));
  for (const Tensor& gradient : torch::autograd::grad({none.value}, {cost, a}))
    CHECK_FALSE(gradient.any().item<bool>());
}

TEST_CASE("the losses name what they refuse") {
  const Tensor a = equal_weights(2);
  const auto message = [&](const Tensor& cost, const Tensor& b) {
    return refusal([&] { static_cast<void>(transport_loss(cost, a, b)); });
  };
  CHECK_THAT(message(draw({3, 2, 2}), a), ContainsSubstring("cost has 3 axes"));
  CHECK_THAT(message(draw({2, 2}), {}), ContainsSubstring("target is an undefined"));
  CHECK_THAT(message(draw({2, 2}).to(torch::kComplexDouble), a), ContainsSubstring("complex"));
  CHECK_THAT(message(torch::empty({2, 2}, torch::kMeta), a), ContainsSubstring("meta"));
  CHECK_THAT(message(draw({2, 3}), a), ContainsSubstring("3"));

  const Tensor cost = draw({2, 2}).requires_grad_();
  CHECK_THROWS_WITH(torch::autograd::grad({transport_loss(cost, a, a).value}, {cost}, {}, true,
                                          /*create_graph=*/true),
                    ContainsSubstring("no second derivatives"));

  adapt::JointStep step;
  const libtorch::Outputs outputs{draw({2, 3}), draw({2, 2})};
  const auto with_classes = [&](const Tensor& classes) {
    return refusal([&] { static_cast<void>(step_loss(step, outputs, classes, outputs)); });
  };
  CHECK_THAT(with_classes(torch::zeros(2)), ContainsSubstring("must hold integers"));
  CHECK_THAT(with_classes(torch::full({2}, std::int64_t{1} << 32)),
             ContainsSubstring("source_classes[0]"));
  CHECK(with_classes(torch::zeros(2, torch::kByte)) == "accepted");
}

// An exact plan does not change under a small nudge, so finite differences see it as constant.
TEST_CASE("the steps' losses have their gradients in a network's outputs") {
  const Tensor classes = torch::arange(6) % 3;
  const Tensor known = torch::tensor({-1, 2, -1, -1, -1});
  const auto check = [&](auto step, std::int64_t target_width) {
    torch::manual_seed(3);
    check_gradients(
        {draw({6, 4}), 3 * draw({6, 3}), draw({5, target_width}), 3 * draw({5, 3})},
        [&](const Tensors& at) {
          const auto loss =
              step_loss(step, {at[0], at[1].softmax(1)}, classes, {at[2], at[3].softmax(1)}, known);
          REQUIRE(loss.mass > 0.3);
          REQUIRE(loss.plan.select(1, 1).index({classes != 2}).sum().equal(0 * loss.value));
          return loss.value;
        });
  };
  for (const auto label_cost : {adapt::LabelCost::agreement, adapt::LabelCost::tanh})
    check(adapt::JointStep({.label_cost = label_cost, .alpha = 0.5, .epsilon = 0}), 4);
  check(adapt::JointStep(adapt::deepjdot()), 4);
  check(adapt::JointStep(adapt::m_pot()), 4);
  // No Frank-Wolfe step, since the length of one moves with the embeddings.
  for (const Loss loss : {Loss::squared, Loss::absolute})
    check(adapt::GromovStep({.loss = loss, .normalise = true, .steps = 0}), 2);
}

TEST_CASE("an entropic step's loss is its plan times its cost, with the plan held constant") {
  torch::manual_seed(4);
  const Tensors inputs = {torch::rand({6, 4}).requires_grad_(),
                          torch::rand({5, 4}).requires_grad_(),
                          torch::rand({5, 3}).requires_grad_()};
  const Tensor classes = torch::arange(6) % 3;
  const Tensor q = inputs[2].softmax(1);
  adapt::JointStep step(adapt::jumbot());
  const auto loss = step_loss(step, {inputs[0]}, classes, {inputs[1], q});
  const Tensor cost = step.options().alpha * torch::cdist(inputs[0], inputs[1]).square() -
                      step.options().beta * q.log().t().index_select(0, classes);
  const Tensor expected = (loss.plan * cost).sum();
  CHECK(loss.value.allclose(expected));
  const Tensors found = torch::autograd::grad({loss.value}, inputs, {}, /*retain_graph=*/true);
  const Tensors wanted = torch::autograd::grad({expected}, inputs);
  for (std::size_t k = 0; k < inputs.size(); ++k) CHECK(found[k].allclose(wanted[k], 1e-4, 1e-7));
}

TEST_CASE("a step that keeps only a sparse plan still gives its loss the whole plan") {
  torch::manual_seed(5);
  const libtorch::Outputs source{draw({6, 3})};
  const libtorch::Outputs target{draw({5, 2}), draw({5, 3}).softmax(1)};
  const Tensor classes = torch::arange(6) % 3;
  adapt::GromovStep step({.loss = Loss::squared});
  const Lowered large(kantor::detail::tuning::most_stored_points, 0);
  const Tensor expected = step_loss(step, source, classes, target).plan;
  const Lowered huge(kantor::detail::most_entries_of_a_dense_step, 0);

  const Tensor plan = step_loss(step, source, classes, target).plan;

  REQUIRE(plan.sizes() == torch::IntArrayRef{6, 5});
  CHECK(plan.allclose(expected));
}

TEST_CASE("changing the plan of a loss leaves its gradient alone", "[torch]") {
  const Tensor cost = draw({3, 4}).requires_grad_();
  const auto loss = transport_loss(cost, equal_weights(3), equal_weights(4));
  const Tensor plan = loss.plan.clone();
  loss.plan.mul_(3);
  loss.value.backward();
  CHECK(torch::equal(cost.grad(), plan));
}

}  // namespace testing
