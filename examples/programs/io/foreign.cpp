#include "io/foreign.hpp"

#include <algorithm>
#include <array>

#include "io/error.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

struct Foreign {
  /// Each has a space after it.
  std::string_view extensions;
  std::string_view signature;
  std::string_view description;
};

constexpr std::array<Foreign, 13> foreign_formats = {{
    {".xlsx .xlsm .xls .ods ", "\xD0\xCF\x11\xE0",
     "a spreadsheet (.xlsx, .xls, .ods); save the sheet as CSV UTF-8"},
    {".h5ad ", "",
     "AnnData (.h5ad); export it in Python, with adata.to_df().to_csv(\"x.csv\"), or for an "
     "embedding numpy.save(\"x.npy\", adata.obsm[\"X_pca\"])"},
    {".mat ", "MATLAB ", "a MATLAB file (.mat); export the matrix with writematrix(X, \"x.csv\")"},
    {".h5 .hdf5 .loom ", "\x89HDF",
     "HDF5, as .h5ad files are; read the array with h5py or anndata, and numpy.save it"},
    {".rds .rda .rdata ", "", "R's own format; export the table with write.csv(x, \"x.csv\")"},
    {".parquet .feather .pkl .pickle .pt ", "",
     "a stored data frame or object; load it in Python, and use to_csv or numpy.save"},
    {".png ", "\x89PNG", "an image, but a table of numbers is needed here"},
    {".jpg .jpeg .tif .tiff ", "\xFF\xD8\xFF", "an image, but a table of numbers is needed here"},
    {".zip .tar .bz2 .xz .zst .7z ", "", "an archive; unpack it, or pack the table alone by gzip"},
    {"", "PK\x03\x04", "a zip archive, as .xlsx files are; unpack it, or save the sheet as CSV"},
    {"", "\xFF\xFE", "UTF-16 text; save it as CSV UTF-8"},
    {"", "\xFE\xFF", "UTF-16 text; save it as CSV UTF-8"},
    {".pdf ", "%PDF", "a PDF, but a table of numbers is needed here"},
}};

const Foreign* find_by_name(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string()) + ' ';
  const auto* const found = std::ranges::find_if(foreign_formats, [&](const Foreign& format) {
    return path.has_extension() && format.extensions.find(extension) != std::string_view::npos;
  });
  return found == foreign_formats.end() ? nullptr : found;
}

}  // namespace

void refuse_binary(const std::filesystem::path& path, std::string_view start) {
  const auto* const signed_as = std::ranges::find_if(foreign_formats, [&](const Foreign& format) {
    return !format.signature.empty() && start.starts_with(format.signature);
  });
  const bool is_signed = signed_as != foreign_formats.end();
  // Text is read under any name: MATLAB's -ascii files are often called .mat.
  if (!is_signed && start.find('\0') == std::string_view::npos) return;
  const Foreign* const named = find_by_name(path);
  if (named != nullptr || is_signed)
    throw UserError("is {}", (named != nullptr ? named : signed_as)->description);
  throw UserError("is binary or UTF-16; save it as CSV UTF-8, or as a NumPy file");
}

bool is_binary_name(const std::filesystem::path& path) {
  return find_by_name(path) != nullptr ||
         is_one_of(lower_case(path.extension().string()), {".gz", ".npz", ".mtx", ".json", ".svg"});
}

}  // namespace kantor::programs
