# A wrong argument gets a short compile error that names it.
# Takes COMPILER, and the list INCLUDES.

list(TRANSFORM INCLUDES PREPEND -I)
set(most_lines 30)

function(expect_error header call text)
  file(WRITE wrong_call.cpp "#include <kantor/${header}.hpp>
using namespace kantor;
using Eigen::MatrixXd, Eigen::VectorXd;
void call(MatrixXd cost, VectorXd a, std::vector<double> list) {
  (void)${call}.objective;
}\n")
  execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -DKANTOR_COMPILED ${INCLUDES}
                          wrong_call.cpp RESULT_VARIABLE failed ERROR_VARIABLE errors)
  string(REGEX MATCHALL "\n" lines "${errors}")
  list(LENGTH lines count)
  if(NOT failed OR NOT errors MATCHES "error:[^\n]*${text}" OR count GREATER most_lines)
    message(SEND_ERROR "${call} must fail with '${text}' in ${most_lines} lines, and gave:\n${errors}")
  endif()
endfunction()

expect_error(solve "solve(cost, list, a)" "the source weights must be")
expect_error(solve "solve(\"euclidean\", a, a)" "cost must be")
expect_error(solve "solve(cost, a, a, 0.05)" "rule must be")
expect_error(solve "solve(cost, a, a, Sinkhorn{}, Partial{})" "method must be.*after the rule")
expect_error(solve "solve([](int i, int j) { return i * j; })" "source and target are missing")
expect_error(gromov "gromov_wasserstein(list, cost, a, a)" "c1 must be")
