#include "image/profile.hpp"

#include <lcms2.h>

#include <memory>
#include <ostream>
#include <utility>

#include "image/reader.hpp"
#include "io/error.hpp"

namespace kantor::programs {
namespace {

using Transform = std::unique_ptr<void, void (*)(cmsHTRANSFORM)>;

/// The first of a pixel's four channels.
constexpr cmsUInt32Number grey_layout = TYPE_GRAY_16 | EXTRA_SH(3);

/// Null if a profile is damaged, or if `from` does not describe pixels of that `layout`.
Transform transform_between(const std::string& from, cmsUInt32Number layout,
                            const std::string& to) {
  const auto open = [](const std::string& bytes) {
    return std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>(
        bytes.empty()
            ? cmsCreate_sRGBProfile()
            : cmsOpenProfileFromMem(bytes.data(), static_cast<cmsUInt32Number>(bytes.size())),
        cmsCloseProfile);
  };
  const auto source = open(from);
  const auto target = open(to);
  if (!source || !target) return {nullptr, cmsDeleteTransform};
  // Optimising would sample the transform on a grid, which is off by several levels in the shadows.
  return {cmsCreateTransform(source.get(), layout, target.get(), TYPE_RGBA_16,
                             INTENT_RELATIVE_COLORIMETRIC,
                             cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOOPTIMIZE),
          cmsDeleteTransform};
}

/// Leaves the fourth channel as it is.
void transform_pixels(const Transform& transform, Image& image) {
  cmsDoTransform(transform.get(), image.pixels.data(), image.pixels.data(),
                 static_cast<cmsUInt32Number>(image.pixels.cols()));
}

bool looks_grey(const Image& image) {
  return (image.pixels.topRows<2>() == image.pixels.middleRows<2>(1)).all();
}

}  // namespace

Image read_rgb_image(const std::filesystem::path& path, std::ostream& messages) {
  StoredImage stored = read_stored_image(path);
  Image& image = stored.image;
  if (image.profile.empty()) return mix_inks(std::move(stored));

  Transform to_srgb =
      transform_between(image.profile, stored.inks ? TYPE_CMYK_16_REV : TYPE_RGBA_16, "");
  if (to_srgb && transform_between("", TYPE_RGBA_16, image.profile)) return std::move(image);
  if (!to_srgb && !stored.inks && looks_grey(image))
    to_srgb = transform_between(image.profile, grey_layout, "");
  image.profile.clear();
  if (!to_srgb) {
    messages << path.string() << ": left out a colour profile that is damaged or does not fit\n";
    return mix_inks(std::move(stored));
  }
  transform_pixels(to_srgb, image);
  if (stored.inks) image.pixels.row(3).setConstant(UINT16_MAX);
  return std::move(image);
}

void convert_to_profile(Image& image, const std::string& profile) {
  if (image.profile == profile) return;
  const Transform transform = transform_between(image.profile, TYPE_RGBA_16, profile);
  if (!transform) throw UserError("the colours cannot be converted between the two profiles");
  transform_pixels(transform, image);
  image.profile = profile;
}

}  // namespace kantor::programs
