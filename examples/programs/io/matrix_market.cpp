#include "io/matrix_market.hpp"

#include <cholmod.h>

#include <cstdio>
#include <limits>
#include <memory>
#include <vector>

#include "io/cells.hpp"
#include "io/contents.hpp"
#include "io/error.hpp"
#include "io/fields.hpp"

namespace kantor::programs {
namespace {

enum class Storage { dense, sparse };

/// `sizes` are the header's. Only a list of entries has a third.
void check_room(const std::vector<double>& sizes, Storage storage) {
  if (storage == Storage::dense || sizes.size() == 2)
    return require_room(2 * sizeof(double) * sizes[0] * sizes[1]);
  // Less than any solve needs for each row and each column.
  constexpr double bytes_per_line = 128;
  require_room(bytes_per_line * (sizes[0] + sizes[1]));
  constexpr double most = std::numeric_limits<int>::max() / 2.0;
  if (sizes[0] > most || sizes[1] > most || sizes[2] > most)
    throw UserError("has more than {:.0f} rows, columns or entries; use a part of it", most);
}

/// The banner and the lines of numbers. CHOLMOD sets aside what the line of sizes claims, stops
/// after as many entries, and reads "1,5" as 1, so each line must be numbers alone, and as many as
/// were claimed. It also knows neither long comments nor SciPy's unsigned integers.
std::string checked_essentials(std::string_view text, Storage storage) {
  std::vector<Line> lines = lines_of(text).content;
  std::string essentials(lines[0].text);
  constexpr std::string_view sign = "unsigned-";
  if (const std::size_t place = essentials.find(sign); place != std::string::npos)
    essentials.erase(place, sign.size());
  std::erase_if(lines, [](const Line& line) { return line.text.starts_with('%'); });
  for (const Line& line : lines) {
    if (line.text.find_first_not_of("0123456789+-.eEinfINFty \t") != std::string_view::npos)
      throw UserError("line {} of its Matrix Market data is not numbers alone", line.number);
    essentials.append("\n").append(line.text);
  }
  std::vector<double> sizes;
  for (const std::string& field : split(lines.empty() ? Line() : lines[0], ' ').fields)
    sizes.push_back(static_cast<double>(parse_integer(field).value_or(-1)));
  if (sizes.size() < 2 || sizes[0] < 1 || sizes[1] < 1)
    throw UserError("its Matrix Market header gives no numbers of rows and columns");
  check_room(sizes, storage);
  const auto entries = static_cast<double>(lines.size() - 1);
  // An array that is symmetric lists about half of its entries.
  if (sizes.size() > 2 ? entries != sizes[2] : entries > sizes[0] * sizes[1]) {
    throw UserError("is damaged or cut short: it lists {} entries, and its header claims {}",
                    entries, sizes.size() > 2 ? sizes[2] : sizes[0] * sizes[1]);
  }
  return essentials + '\n';
}

class Cholmod {
 public:
  Cholmod(std::string_view file_text, Storage storage) {
    std::string text = checked_essentials(file_text, storage);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
        fmemopen(text.data(), text.size(), "r"), std::fclose);
    cholmod_l_start(&common_);
    common_.print = 0;
    common_.prefer_binary = 1;  // Otherwise a symmetric pattern becomes a Laplacian.
    matrix_ = cholmod_l_read_matrix(file.get(), /*prefer triplets*/ 0, &kind_, &common_);
  }
  Cholmod(const Cholmod&) = delete;
  Cholmod& operator=(const Cholmod&) = delete;
  ~Cholmod() {
    auto* dense = static_cast<cholmod_dense*>(matrix_);
    auto* triplets = static_cast<cholmod_triplet*>(matrix_);
    kind_ == CHOLMOD_DENSE ? cholmod_l_free_dense(&dense, &common_)
                           : cholmod_l_free_triplet(&triplets, &common_);
    cholmod_l_finish(&common_);
  }

  [[nodiscard]] Matrix values() const {
    if (is_dense()) {
      const auto& dense = *static_cast<const cholmod_dense*>(matrix_);
      return Eigen::MatrixXd::Map(real_values(dense), rows_of(dense), columns_of(dense));
    }
    Matrix values = Matrix::Zero(rows_of(triplets()), columns_of(triplets()));
    each_entry([&](Eigen::Index i, Eigen::Index j, double x) { values(i, j) += x; });
    return values;
  }

  [[nodiscard]] SparseMatrix entries() const {
    if (is_dense()) return values().sparseView();
    std::vector<Eigen::Triplet<double>> list;
    each_entry([&](Eigen::Index i, Eigen::Index j, double x) {
      list.emplace_back(static_cast<int>(i), static_cast<int>(j), x);
    });
    SparseMatrix entries(rows_of(triplets()), columns_of(triplets()));
    entries.setFromTriplets(list.begin(), list.end());
    entries.prune([](Eigen::Index /*i*/, Eigen::Index /*j*/, double x) { return x != 0; });
    return entries;
  }

 private:
  [[nodiscard]] bool is_dense() const {
    if (matrix_ == nullptr) throw UserError("its Matrix Market data is damaged or cut short");
    return kind_ == CHOLMOD_DENSE;
  }

  [[nodiscard]] const cholmod_triplet& triplets() const {
    return *static_cast<const cholmod_triplet*>(matrix_);
  }

  /// Calls `visit(i, j, value)` for each listed entry, and for its mirror image if that is implied.
  void each_entry(const auto& visit) const {
    const cholmod_triplet& list = triplets();
    const double* const x = real_values(list);
    for (std::size_t k = 0; k < list.nnz; ++k) {
      const auto i = static_cast<const SuiteSparse_long*>(list.i)[k];
      const auto j = static_cast<const SuiteSparse_long*>(list.j)[k];
      visit(i, j, x[k]);
      if (list.stype != 0 && i != j) visit(j, i, x[k]);
    }
  }

  static Eigen::Index rows_of(const auto& matrix) { return static_cast<Eigen::Index>(matrix.nrow); }
  static Eigen::Index columns_of(const auto& matrix) {
    return static_cast<Eigen::Index>(matrix.ncol);
  }
  static const double* real_values(const auto& matrix) {
    if (matrix.xtype == CHOLMOD_COMPLEX) throw UserError("holds complex values");
    return static_cast<const double*>(matrix.x);
  }

  cholmod_common common_{};
  void* matrix_ = nullptr;
  int kind_ = CHOLMOD_TRIPLET;
};

}  // namespace

Table read_matrix_market(std::string_view text) {
  Table table{.values = Cholmod(text, Storage::dense).values(), .remarks = {"Matrix Market"}};
  if (table.values.hasNaN()) throw UserError("holds a value that is not a number");
  return table;
}

SparseMatrix read_sparse_matrix_market(std::string_view text) {
  SparseMatrix entries = Cholmod(text, Storage::sparse).entries();
  if (entries.coeffs().hasNaN()) throw UserError("holds a value that is not a number");
  return entries;
}

}  // namespace kantor::programs
